# Workloads for Perl:  perl perl.pl train|measure|untrained SECONDS
#
# Training and measuring differ in their data, their sizes and their mix of tasks, and each has tasks
# that the other lacks.  The untrained tasks use parts of the interpreter that training never runs.
# Every task returns a checksum, which is printed.
use strict;
use warnings;

my $ROUNDS_PER_SECOND = 6;
my @SYLLABLES = qw(ka lo mi ter su ra ven o dis pe nu gar);
my $state;

sub random {
    my ($limit) = @_;
    $state = ($state * 1103515245 + 12345) & 0x7fffffff;
    return ($state >> 8) % $limit;
}

sub word { return join '', map { $SYLLABLES[random(12)] } 0 .. random(4) }
sub text { return join ' ', map { random(9) ? word() : random(9999) . ".\n" } 1 .. shift }

package Shape {
    sub new { my ($class, %sides) = @_; return bless {%sides}, $class }
    sub area { my $self = shift; return $self->{width} * $self->{height} }
    sub grown { my $self = shift; return ref($self)->new(%$self, width => $self->{width} + shift) }
}

package Wedge {
    our @ISA = 'Shape';
    sub area { return int(shift->SUPER::area() / 2) }
}

package Counter {
    sub TIEHASH { return bless [0] }
    sub STORE { $_[0][0] += $_[2]; return }
    sub FETCH { return $_[0][0] }
    use overload '+' => sub { $_[0] }, '<=>' => sub { 1 }, '""' => sub { 'counter' };
}

sub grow {
    my ($level) = @_;
    return $level ? [grow($level - 1), grow($level - 1)] : {value => random(100)};
}

sub encode {
    my ($value) = @_;
    return '[' . join(',', map { encode($_) } @$value) . ']' if ref $value eq 'ARRAY';
    return defined $value ? "'$value'" : 'undef' unless ref $value;
    return '{' . join(',', map { "$_=>" . encode($value->{$_}) } sort keys %$value) . '}';
}

sub place_queens {
    my ($size, @columns) = @_;
    return 1 if @columns == $size;
    my $found = 0;
    for my $at (0 .. $size - 1) {
        next if grep { $columns[$_] == $at || abs($columns[$_] - $at) == @columns - $_ } 0 .. $#columns;
        $found += place_queens($size, @columns, $at);
    }
    return $found;
}

my %TASKS = (
    objects => sub {
        my $sum = 0;
        for (1 .. shift) {
            my $shape = (random(3) ? 'Shape' : 'Wedge')->new(width => random(40), height => random(30));
            $sum += $shape->grown(2)->area;
        }
        return $sum;
    },
    words => sub {
        my ($source, %seen) = text(shift);
        $seen{$1}++ while $source =~ /([a-z]+)/g;
        my @names = sort { $seen{$b} <=> $seen{$a} or $a cmp $b } keys %seen;
        (my $changed = $source) =~ s/(\d+)\./sprintf '%x', $1/ge;
        return @names + length(uc $changed) + grep { /^(?:su|ve)\w*r$/ } split ' ', $source;
    },
    serialize => sub {
        my $source = encode([map { {id => $_, name => word(), tags => [word(), undef]} } 1 .. shift]);
        return length($source) + @{eval $source};
    },
    trees => sub {
        my ($sum, @open) = (0, grow(shift));
        while (my $node = pop @open) {
            ref $node eq 'HASH' ? $sum += $node->{value} : push @open, @$node;
        }
        return $sum;
    },
    orbits => sub {
        my @bodies = map { {x => random(90) / 9 + $_, y => random(90) / 7} } 1 .. 6;
        for (1 .. shift) {
            for my $first (@bodies) {
                for my $second (@bodies) {
                    my ($across, $down) = ($first->{x} - $second->{x}, $first->{y} - $second->{y});
                    my $force = 0.001 / sqrt($across * $across + $down * $down + 0.1);
                    $first->{x} -= $across * $force;
                    $first->{y} -= $down * $force;
                }
            }
        }
        return int($bodies[0]{x} * 1000);
    },
    closures => sub {
        my $sum = 0;
        for my $step (1 .. shift) {
            my $value = 0;
            my $advance = sub { die "too far\n" if $value > 5; return $value += $step % 8 };
            $sum += eval { $advance->() + $advance->() } // length $@;
        }
        return $sum;
    },
    report => sub {
        my ($page, %groups) = '';
        for (1 .. shift) {
            my $name = word();
            push @{$groups{substr $name, 0, 2}}, [$name, random(800) / 8];
        }
        for my $key (sort keys %groups) {
            $page .= sprintf "%4s %-14s %7.2f\n", $key, @$_ for @{$groups{$key}};
        }
        return length($page) + index $page, 'ven';
    },
    sieve => sub {
        my ($limit, @crossed) = shift;
        for my $number (2 .. $limit) {
            next if $crossed[$number];
            for (my $multiple = 2 * $number; $multiple <= $limit; $multiple += $number) {
                $crossed[$multiple] = 1;
            }
        }
        return scalar grep { !$_ } @crossed;
    },
    queens => sub { return place_queens(shift) },
    packing => sub {
        my ($layout, $sum) = ('(n N w Z* d> B16 H8 C/a)8', 0);
        my @fields = (7, 8, 1 << 40, 'zero', 0.5, '01' x 8, 'c0ffee00', 'short') x 8;
        $sum += () = unpack $layout, pack $layout, @fields for 1 .. shift;
        return $sum;
    },
    unicode => sub {
        my ($source, $sum) = ("Gr\x{f6}\x{df}e, \x{3c0}\x{3bf}\x{3c3}\x{3cc}; \x{6570} " x 40, 0);
        for (1 .. shift) {
            (my $copy = reverse CORE::fc $source) =~ tr/a-z\x{3b1}-\x{3c9}/\x{430}-\x{44f}/s;
            $sum += length(quotemeta $copy) + (() = $copy =~ /\b{wb}/g);
        }
        return $sum;
    },
    formats => sub {
        local $^A = '';
        for (1 .. shift) {
            my $paragraph = 'some words that are to be filled into a narrow column ' x 4;
            formline "^<<<<<<<<<<<<<<<~~\n", $paragraph;
            formline '@<<<<< @|||||| @###.##' . "\n", 'left', 'middle', $_ / 8;
        }
        return length $^A;
    },
    magic => sub {
        my $counter = tie my %totals, 'Counter';
        my $sum = 0;
        for (1 .. shift) {
            $totals{any} = 1;
            $sum += $totals{any} % 3 + ($counter + 1 > 2) + length "$counter";
        }
        return $sum;
    },
    bits => sub {
        my ($bits, $sum) = ("\0" x 512, 0);
        for (1 .. shift) {
            vec($bits, $_ * 7 % 1024, 4) = $_ % 16;
            $sum += unpack '%32b*', ~$bits ^ ($bits | "\x55" x 512);
        }
        return $sum;
    },
);

my %INPUTS = (
    train => [7, objects => 2500, words => 3000, serialize => 700, trees => 12, orbits => 300,
        closures => 6000, report => 2500, sieve => 25000],
    measure => [20011, queens => 7, words => 4200, objects => 3300, trees => 11, serialize => 900,
        closures => 4000, orbits => 200, report => 3200],
    untrained => [313, packing => 2000, unicode => 80, formats => 4000, magic => 9000, bits => 9000],
);

($state, my %sizes) = @{$INPUTS{$ARGV[0]}};
my %sums = map { $_ => 0 } keys %sizes;
for (my $round = 0; $round < $ROUNDS_PER_SECOND * $ARGV[1]; $round++) {
    $sums{$_} = ($sums{$_} * 31 + $TASKS{$_}->($sizes{$_})) % 1000000007 for sort keys %sizes;
}
print "$_ $sums{$_}\n" for sort keys %sums;
