use v5.36;
use Fcntl;
use SDBM_File;
use Digest::MD5 'md5_hex';

tie my %squares, 'SDBM_File', 'squares', O_RDWR | O_CREAT, 0644 or die $!;
$squares{"n\xE9 $_"} = $_ * $_ for 1 .. 2000;
delete $squares{"n\xE9 3"};
say eval { $squares{long} = 'x' x 2000 } // $@ =~ s/ at .*//sr;
untie %squares;

my $file = tie %squares, 'SDBM_File', 'squares', O_RDONLY, 0 or die $!;
say join ' ', scalar(keys %squares), $squares{"n\xE9 1999"}, exists $squares{"n\xE9 3"} ? 'kept' : 'deleted';
say 'laid out as ', md5_hex(join ',', keys %squares);
say eval { $squares{new} = 1 } // $@ =~ s/ at .*//sr;
$file->filter_store_key(sub { $_ = "n\xE9 $_" });
$file->filter_fetch_value(sub { $_ = "<$_>" });
say $squares{12};

say dbmopen(my %missing, 'missing', undef) ? 'opened' : "$!" if do { $SIG{__WARN__} = sub { }; 1 };
dbmopen(my %notes, 'notes', 0644) or die $!;
$notes{key} = 'value';
dbmclose(%notes);
dbmopen(%notes, 'notes', 0644) or die $!;
say %notes;
