package PerlIO::scalar::Driver;

# Drives a file in a tied or special scalar, which is fetched for each read and stored for each write.

use parent 'PerlIO::Driver';

sub new {
    my ($class, $variable, $mode, $below) = @_;
    return bless { variable => $variable, mode => $mode, below => $below, position => 0 }, $class;
}

sub open {
    my $self   = shift;
    my $length = length $self->content;
    ${ $self->{variable} } = '' if $self->{mode} =~ /w/;
    $self->{position} = $length if $self->{mode} =~ /a/;
    return 1;
}

sub content {
    my $content = ${ $_[0]{variable} } // '';
    utf8::downgrade($content = "$content", 1) or utf8::encode($content);
    return $content;
}

sub can_open  { 1 }
sub is_binary { 1 }
sub fileno    { -1 }

sub fill {
    my $self = shift;
    my $rest = substr $self->content, $self->{position};
    $self->{position} += length $rest;
    return length $rest ? $rest : undef;
}

sub write {
    my ($self, $bytes) = @_;
    my $content = $self->content;
    my $start   = $self->{mode} =~ /a/ ? length $content : $self->{position};
    $content .= "\0" x ($start - length $content);
    substr $content, $start, length $bytes, $bytes;
    ${ $self->{variable} } = $content;
    $self->{position} = $start + length $bytes;
    return 1;
}

sub tell { $_[0]{position} - length $_[1] }

sub seek {
    my ($self, $unread, $offset, $whence) = @_;
    my $position = $offset + ($whence == 0 ? 0 : $whence == 1 ? $self->tell($unread) : length $self->content);
    return 0 if $position < 0;
    $self->{position} = $position;
    return 1;
}

1;
