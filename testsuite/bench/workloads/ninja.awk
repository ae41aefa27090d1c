# Writes a project for ninja into the current directory:  awk -v workload=WORKLOAD -f ninja.awk
#
# Training and measuring have projects of different shapes, with dependency files.  The untrained
# project has dynamic dependencies, and commands that need quoting.

function random(limit) {
    state = (state * 75 + 74) % 65537
    return state % limit
}

function write_rules(header) {
    print "ninja_required_version = 1.10\nflags = -O2 -Wall -Iinclude" > "build.ninja"
    print "rule cc\n  command = cc $flags $defines -c $in -o $out" > "build.ninja"
    print "  description = CC $out" > "build.ninja"
    if (workload != "untrained")
        print "  depfile = $out.d" > "build.ninja"
    print "rule link\n  command = cc $in -o $out" > "build.ninja"
    for (header = 0; header < headers; header++)
        print "build include/part" header % 17 "/header" header ".h: phony" > "build.ninja"
}

function write_depfile(object, source, count, header) {
    printf "%s: %s", object, source > (object ".d")
    for (count = random(includes); count > 0; count--) {
        header = random(headers)
        printf " \\\n src/../include/part%d/header%d.h", header % 17, header > (object ".d")
    }
    print "" > (object ".d")
    close(object ".d")
}

function write_dynamic(object, file, count, header) {
    print "  dyndep = dynamic.dd\n  defines = " quoted > file
    printf "build %s | %s.mod: dyndep |", object, object > "dynamic.dd"
    for (count = random(includes); count > 0; count--) {
        header = random(headers)
        printf " include/part%d/header%d.h", header % 17, header > "dynamic.dd"
    }
    print "" > "dynamic.dd"
}

function write_module(module, file, unit, source, object, objects) {
    file = "module" module ".ninja"
    print "subninja " file > "build.ninja"
    print "defines = -DMODULE=" module " -DLEVEL=" random(9) > file
    for (unit = 1 + random(units); unit > 0; unit--) {
        source = "src/module" module "/unit" unit ".c"
        object = "module" module "_unit" unit ".o"
        objects = objects " $\n    " object
        print "build " source ": phony" > file
        if (workload == "untrained") {
            print "build " object ": cc " source " || dynamic.dd" > file
            write_dynamic(object, file)
        } else {
            print "build " object ": cc " source > file
            if (random(3) == 0)
                print "  flags = $flags -fPIC" > file
            write_depfile(object, source)
        }
    }
    print "build module" module ".so: link" objects (module ? " | module" random(module) ".so" : "") > file
    close(file)
}

BEGIN {
    if (workload == "train") {
        state = 7; modules = 90; units = 50; headers = 2500; includes = 120
    } else if (workload == "measure") {
        state = 20011; modules = 250; units = 20; headers = 900; includes = 70
    } else {
        state = 313; modules = 40; units = 40; headers = 300; includes = 30
        for (count = 0; count < 60; count++)
            quoted = quoted " -DNAME" count "=\\\"a\tb\\\""
        print "ninja_dyndep_version = 1" > "dynamic.dd"
    }
    write_rules()
    for (module = 0; module < modules; module++)
        write_module(module)
}
