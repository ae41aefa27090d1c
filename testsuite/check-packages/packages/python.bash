# CPython: the core types, the evaluation loop, signals, threads, and ctypes.
# shellcheck shell=bash disable=SC2034,SC2016 # read by ../package

PROGRAM=python
PREPARE='make && rm _bootstrap_python Programs/_freeze_module'

suite() {
    LD_LIBRARY_PATH=$PWD ./python -m test -j3 --timeout=600 --randseed=1 --junit-xml=results.xml \
        test_{signal,threadsignals,faulthandler,thread,threading,threading_local,ctypes} \
        test_{grammar,opcache,monitoring,sys_settrace,patma,generators,coroutines,asyncgen} \
        test_{exceptions,except_star,call,class,descr,gc,dict,list,tuple,long,float,complex} \
        test_{str,bytes,re,struct,array,binascii,csv,heapq,marshal,functools,fstring}
    sed 's/<testcase /\n&/g' results.xml
}

verdicts() {
    awk -F '"' '/^<testcase / && !/<skipped/ { print (/<(error|failure)/ ? "FAIL" : "PASS"), $2 }'
}
