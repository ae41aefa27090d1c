# staleprof.m4 - optimise with a stored profile, under GCC.
# serial 2
#
# STALEPROF_OPTIMIZE([PROFILE], [no-check])
#
# Builds all of the package with the staleprof plugin and PROFILE, a path from the top of the source
# tree, and rewrites programs and shared libraries as they are linked.  Without PROFILE, the code is
# unchanged and gains a probe map.  It may stand anywhere before AC_OUTPUT.  With Automake, and
# unless no-check is given, "make all" fails at its end if the profile fits nothing that was linked.
#
# --with-staleprof=FILE names another profile, --with-staleprof=map none, and --without-staleprof
# turns it all off.
#
# The Makefiles and libtool call the compilers through a script, staleprof-wrap.  configure's own
# tests do not, and @CC@ and @CFLAGS@ stay as they are, since they also fill in installed files.
AC_DEFUN([STALEPROF_OPTIMIZE], [
AC_ARG_WITH([staleprof],
    [AS_HELP_STRING([--with-staleprof=FILE|map|no],
        [optimise with another profile, only prepare for recording one, or neither])],
    [], [with_staleprof=yes])
AC_ARG_VAR([STALEPROF], [the staleprof command])
staleprof_profile=m4_ifnblank([$1], ["$srcdir/$1"])
AS_CASE([$with_staleprof],
    [yes|no], [],
    [map], [staleprof_profile=],
    [''], [AC_MSG_ERROR([--with-staleprof= needs a file name])],
    [staleprof_profile=$with_staleprof])
AS_IF([test "x$with_staleprof" != xno], [_STALEPROF_WRITE_SCRIPT])
AC_CONFIG_COMMANDS_PRE([AS_IF([test "x$with_staleprof" != xno], [
    _STALEPROF_USE_SCRIPT
    m4_case([$2], [], [_STALEPROF_END_WITH_CHECK], [no-check], [],
        [m4_fatal([the second argument of STALEPROF_OPTIMIZE can only be no-check])])
    _STALEPROF_CHECK_TEMPLATES])])
])

# _STALEPROF_QUOTE(WORD): prints it in single quotes
m4_define([_STALEPROF_QUOTE],
[printf "'%s' " "`printf '%s\n' $1 | sed "s/'/'\\\\\\\\''/g"`"])

AC_DEFUN([_STALEPROF_WRITE_SCRIPT], [
AC_PATH_PROG([STALEPROF], [staleprof])
AS_IF([test -z "$STALEPROF"],
    [AC_MSG_ERROR([staleprof is not installed; install it, or give --without-staleprof])])
AS_CASE([$staleprof_profile],
    [''|/*], [],
    [staleprof_profile=$ac_pwd/$staleprof_profile])
{
    printf '#!/bin/sh\nexec '
    _STALEPROF_QUOTE(["$STALEPROF"])
    printf 'wrap '
    AS_IF([test -n "$staleprof_profile"], [
        printf '%s' '--rewrite --profile='
        _STALEPROF_QUOTE(["$staleprof_profile"])])
    printf '"$%s"\n' @
} >staleprof-wrap
chmod +x staleprof-wrap
])

# By now the compilers are known.  config.status runs the sed script "extrasub" on each template, and
# libtool links shared libraries with "compiler_DEFAULT" or "compiler_CXX".
AC_DEFUN([_STALEPROF_USE_SCRIPT], [
AC_MSG_CHECKING([whether staleprof works])
for staleprof_compiler in "${CC:-$CXX}" "${CXX:-$CC}"; do
    AS_IF([staleprof_complaint=`./staleprof-wrap $staleprof_compiler -x c -S -o /dev/null /dev/null 2>&1`], [], [
        AC_MSG_RESULT([no])
        AC_MSG_ERROR([$staleprof_complaint])])
done
AC_MSG_RESULT([yes])
AS_CASE([$ac_pwd],
    [*[[!-+./0-9=A-Z_a-z~]]*], [staleprof_script='@top_builddir@/staleprof-wrap'
        staleprof_in_libtool='"$progdir"/staleprof-wrap'],
    [staleprof_script=$ac_pwd/staleprof-wrap
        staleprof_in_libtool=$staleprof_script])
staleprof_assigns='[[[:blank:]]]*=[[[:blank:]]][[[:blank:]]]*'
extrasub="$extrasub
s,^CC$staleprof_assigns@CC@,CC = $staleprof_script @CC@,
s,^CXX$staleprof_assigns@CXX@,CXX = $staleprof_script @CXX@,"
compiler_DEFAULT="$staleprof_in_libtool $compiler_DEFAULT"
compiler_CXX="$staleprof_in_libtool $compiler_CXX"
])

# Automake's rule "all" either has no commands, or ends with a call of make.
AC_DEFUN([_STALEPROF_END_WITH_CHECK], [
staleprof_check='test @top_builddir@ != . || ./staleprof-wrap --check .'
AS_IF([test -n "$staleprof_profile" && test -n "$am__api_version"], [extrasub="$extrasub
s,^all: all-am$,& ; @$staleprof_check,
s,^all: all-recursive$,& ; @$staleprof_check,
s,^[[[:blank:]]].(MAKE) .(.._MAKEFLAGS) all-[[a-z]]*$,& || exit; $staleprof_check,"])
])

# An entry of ac_config_files is OUTPUT or OUTPUT:TEMPLATE.
AC_DEFUN([_STALEPROF_CHECK_TEMPLATES], [
staleprof_is_used=no
for staleprof_file in $ac_config_files; do
    AS_CASE([$staleprof_file],
        [*:*], [staleprof_file=`expr "$staleprof_file" : '[[^:]]*:\([[^:]]*\)'`],
        [staleprof_file=$staleprof_file.in])
    AS_IF([grep "^C[[CX]]*$staleprof_assigns@C[[CX]]*@" "$srcdir/$staleprof_file" >/dev/null 2>&1],
        [staleprof_is_used=yes])
done
AS_IF([test $staleprof_is_used = no],
    [AC_MSG_ERROR([no Makefile.in has the line 'CC = @CC@', so staleprof would not be used])])
])
