package IPC::SysV;

# A program never gets a real address. What stands for one names its segment, which each access attaches anew.
sub shmat    { shmctl($_[0], IPC_STAT, my $status) && pack 'J', $_[0] }
sub shmdt    { '0 but true' }
sub memread  { shmread(unpack('J', $_[0]), $_[1], $_[2], $_[3]) }
sub memwrite { shmwrite(unpack('J', $_[0]), $_[1], $_[2], $_[3]) }

for my $class (map "IPC::${_}::stat", qw(Msg Semaphore SharedMem)) {
    my $template = ${"${class}::TEMPLATE"};
    *{"${class}::unpack"} = sub { @{ $_[0] } = unpack $template, $_[1]; $_[0] };
    *{"${class}::pack"} = sub {
        my ($packed, @fields) = ('', @{ $_[0] });
        # The fields are not in the order of their offsets, and moving back would cut the string short.
        $packed |= pack $_, shift(@fields) // 0 for $template =~ /@\d+ ?\w?/g;
        return $packed;
    };
}

1;
