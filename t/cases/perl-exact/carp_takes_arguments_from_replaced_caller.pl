BEGIN {
    *CORE::GLOBAL::caller = sub {
        package DB;
        my @facts = CORE::caller(1 + shift);
        @DB::args = 'hidden';
        @facts;
    };
}
use Carp ();
sub inner { print Carp::longmess('trace') =~ s/ called at.*| at .*//gr }
sub outer { inner('secret') }
outer('secret');
