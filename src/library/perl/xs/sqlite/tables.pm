package DBD::SQLite::_Table;

# Stands between SQLite and the classes of virtual tables.

use strict;

my %operators = (
    2  => '=',
    4  => '>',
    8  => '<=',
    16 => '<',
    32 => '>=',
    64 => 'MATCH',
    65 => 'LIKE',
    66 => 'GLOB',
    67 => 'REGEXP',
    68 => 'NE',
    69 => 'ISNOT',
    70 => 'ISNOTNULL',
    71 => 'ISNULL',
    72 => 'IS',
    73 => 'LIMIT',
    74 => 'OFFSET',
);

sub DBD::SQLite::db::create_module {
    my ($handle, $name, $class) = @_;
    no strict 'refs';
    require(($class =~ s{::}{/}gr) . '.pm') unless @{"${class}::ISA"};
    Scalar::Util::weaken(my $weak = $handle);
    push @{ $handle->{dbi_core}{modules} }, [ $class, $name ];
    $class->CREATE_MODULE($name);
    return DBD::SQLite::db::_checked(
        $handle,
        'create_module',
        'define_module',
        $name,
        sub {
            my $constructor = shift;
            my $table       = $class->$constructor(\$weak, @_);
            die "$class->$constructor() should return a blessed reference" unless Scalar::Util::blessed($table);
            return ($table, scalar $table->VTAB_TO_DECLARE);
        }
    );
}

sub plan {
    my ($table, $conditions, $orderings) = @_;
    my @constraints = map +{ col => $_->[0], op => $operators{ $_->[1] } // 'unknown', usable => !!$_->[2] },
        @$conditions;
    my $chosen = $table->BEST_INDEX(\@constraints, [ map +{ col => $_->[0], desc => !!$_->[1] }, @$orderings ]);
    die 'BEST_INDEX() method did not return a hashref' if ref $chosen ne 'HASH';
    my %plan = %$chosen;
    for my $index (0 .. $#constraints) {
        $plan{"argument $index"} = ($constraints[$index]{argvIndex} // -1) + 1;
        $plan{"omits $index"}    = $constraints[$index]{omit};
    }
    return \%plan;
}

# A table is asked only once about each function.
sub function {
    my ($table, $count, $name) = @_;
    return $table->{_functions}{"$name $count"} //= $table->FIND_FUNCTION($count, $name) || 0;
}

*DBD::SQLite::db::sqlite_create_module = \&DBD::SQLite::db::create_module;

