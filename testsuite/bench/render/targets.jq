# Judges rows against the project's targets.  A target whose rows are missing gives no line.
include "common";

def at_least($bound): {words: "at least \($bound)", low: $bound, high: infinite};
def at_most($bound): {words: "at most \($bound)", low: -infinite, high: $bound};

# Takes an array of {value, text}, and gives the cells of a line.
def judge($what; $target): select(length > 0)
    | [$what, (map(.text) | join(", ")), $target.words,
       if $target == null then null
       elif all(.value >= $target.low and .value <= $target.high) then "yes" else "**no**" end];

def as_share: values | {value: ., text: fixed(2)};
def as_points: values | {value: ., text: signed};

def mean_share($pipeline; $whole): [share([$pipeline, "stale"]; [$whole, "fresh"]) | as_share];

def each_program(measure):
    [group_by(.program)[] | .[0].program as $program | measure | .text |= "\($program) \(.)"];

# These take the rows of one program.

def stale($pipeline): row(.[0].program; $pipeline; "stale");

# Every peer must have its row: a lead over some of them would flatter us.
def lead($ours; $peers): [stale($ours, $peers[]).speedup] | select(all)
    | .[0] - (.[1:] | max) | as_points;

def worst_of_ours: [stale("plugin", "rewriter", "both").speedup | values] | min | as_points;

def yaml_share: [stale("rewriter_yaml", "bolt").speedup] | select(all)
    | {value: (.[0] - 0.9 * .[1]), text: (map(signed) | join(" against "))};

def rewrite_cost($key):
    [stale("rewriter", "bolt").build.rewrite[$key]] | select(all) | .[0] / .[1] | as_share;

def clang_over_gcc: [stale("clang"), row(.[0].program; "clang_O2"; "none") | .speedup] | select(all)
    | 100 * ((1 + .[0] / 100) * (1 + .[1] / 100) - 1) | as_points;

def autofdo: ["autofdo_samples", "autofdo_traces", "autofdo_padded"];
def with_bolt: ["bolt", "autofdo_bolt", "instrumented_bolt"];

def mean_targets:
    (mean_share("plugin"; "instrumented")
        | judge("plugin, as a share of fresh -fprofile-use's gain"; at_least(0.9))),
    (mean_share("both"; "instrumented") | judge("plugin and rewriter, the same"; at_least(1))),
    (mean_share("plugin"; "instrumented_padded")
        | judge("plugin, as a share of that gain with all jumps padded"; null)),
    (mean_share("both"; "instrumented_padded") | judge("plugin and rewriter, the same"; null)),
    (mean_share("plugin"; "plugin")
        | judge("plugin, as a share of its own fresh gain"; at_least(0.95))),
    (mean_share("lto_plugin"; "lto_instrumented")
        | judge("plugin with -flto, as a share of fresh -flto -fprofile-use's gain"; at_least(0.85)));

def large_targets: .[0].program as $program
    | (mean_share("plugin"; "plugin")
        | judge("\($program): plugin, as a share of its own fresh gain"; at_least(0.85))),
      (mean_share("both"; "both")
        | judge("\($program): plugin and rewriter, the same"; at_least(0.85)));

def program_targets:
    (each_program(lead("plugin"; autofdo))
        | judge("plugin, points ahead of the best AutoFDO"; at_least(0))),
    (each_program(lead("both"; autofdo + with_bolt))
        | judge("plugin and rewriter, points ahead of the best pipeline with AutoFDO or BOLT";
            at_least(0))),
    (each_program(lead("rewriter"; ["bolt"])) | judge("rewriter, points ahead of BOLT"; at_least(0))),
    (each_program(worst_of_ours)
        | judge("the slowest of plugin, rewriter and both, in % over -O2"; at_least(-1))),
    (each_program(yaml_share) | judge("the rewriter's gain from BOLT's YAML, and BOLT's own";
        at_least(0) + {words: "at least 0.9 of BOLT's"})),
    (each_program(rewrite_cost("seconds"))
        | judge("CPU time of the rewrite, as a share of BOLT's"; at_most(0.5))),
    (each_program(rewrite_cost("peak_kib"))
        | judge("peak memory of the rewrite, as a share of BOLT's"; at_most(0.5))),
    (each_program(clang_over_gcc)
        | judge("clang probes in absolute time, in % over GCC's -O2"; null));

def targets: (map(select(.large | not)) | mean_targets),
    (map(select(.large)) | group_by(.program)[] | large_targets), program_targets;
