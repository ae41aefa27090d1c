# The dh add-on: "dh $@ --with staleprof", or a build dependency on dh-sequence-staleprof.
use strict;
use warnings;
use Debian::Debhelper::Dh_Lib;

if (!get_buildoption('nopgo')) {
	chomp(my $path = `dh_staleprof --path`);
	error('dh_staleprof --path failed') if $?;
	$ENV{PATH} = $path;

	# That is just before dh_dwz, or dh_strip where there is no dh_dwz.
	insert_after('dh_missing', 'dh_staleprof');
}

1;
