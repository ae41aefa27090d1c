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
    | 100 * ((1 + .[0] / 100) * (1 + .[1] / 100) - 1);

def lead_over_clang: [stale("both").speedup, clang_over_gcc] | select(length == 2 and all)
    | .[0] - .[1] | as_points;

def share_of_best($names): [stale("both"), best($names) | .speedup]
    | select(all and .[1] >= 1) | .[0] / .[1] | as_share;

def worst_when_misled:
    [stale("unrelated", "shuffled", "shuffled_both").speedup | values] | min | as_points;

def cold_share: [stale("both", "cold_size").build.cold_percent] | select(all)
    | {value: (.[0] - .[1]), text: (map(fixed(1)) | join(" against "))};

def autofdo: ["autofdo_samples", "autofdo_traces", "autofdo_padded"];
def with_bolt: ["bolt", "autofdo_bolt", "instrumented_bolt"];

def mean_targets:
    (mean_share("plugin"; "instrumented")
        | judge("small programs: plugin, as a share of untuned fresh -fprofile-use's gain"; at_least(0.9))),
    (mean_share("both"; "instrumented")
        | judge("small programs: plugin and rewriter, as a share of untuned fresh -fprofile-use's gain";
            at_least(1))),
    (mean_share("plugin"; "instrumented_padded")
        | judge("plugin, as a share of that gain with all jumps padded"; null)),
    (mean_share("both"; "instrumented_padded") | judge("plugin and rewriter, the same"; null)),
    (mean_share("plugin"; "plugin")
        | judge("plugin, as a share of its own fresh gain"; at_least(0.95))),
    (mean_share("lto_plugin"; "lto_instrumented")
        | judge("plugin with -flto, as a share of fresh -flto -fprofile-use's gain"; at_least(0.85)));

# A mean over programs, which says how many they are.
def mean_points(measure): [group_by(.program)[] | measure | values] | length as $count
    | [mean | as_points | .text += " (\($count) programs)"];

def safety_targets:
    (each_program(stale("both").untrained.speedup | as_points)
        | judge("untrained workloads, in % over -O2"; at_least(-1))),
    (mean_points(stale("both").untrained.speedup) | judge("their mean"; at_least(0))),
    (each_program(worst_when_misled)
        | judge("the slowest with a shuffled or unrelated profile, in % over -O2"; at_least(-1))),
    (mean_points([stale("both", "cold_size").speedup] | select(all) | .[0] - .[1])
        | judge("measuring workloads, mean points ahead of cold=size"; at_least(0))),
    (mean_points(stale("both") | values | growth("text_bytes"))
        | judge("text, mean % over -O2"; at_most(10))),
    (each_program(cold_share)
        | judge("% of text in cold sections, and with cold=size";
            at_least(0) + {words: "no smaller"}));

def as_percent: values | {value: ., text: (fixed(1) + "%")};

def match_targets:
    (each_program(stale("both").match.percent | as_percent) | judge("samples matched"; null)),
    (map(select(.program == "python"))
        | (each_program(stale("both").match.percent | as_percent)
            | judge("samples matched in a regenerated interpreter"; at_least(92))),
          (each_program(stale("both").match.hottest.percent | as_percent)
            | judge("those of its main loop"; at_least(80))));

def lead_over_best($names): [stale("both"), best($names) | .speedup] | select(all) | .[0] - .[1];

# Only where BOLT has been tried after it is the peer at its best.
def lead_over_peer: select(best(before_bolt)) | lead_over_best(without_bolt + before_bolt);

def peer_targets:
    (map(select(.program == "python")) | each_program(share_of_best(without_bolt))
        | judge("plugin and rewriter, as a share of the best fresh -fprofile-use's gain";
            at_least(1))),
    (map(select(.use == "held out")) | each_program(share_of_best(without_bolt))
        | judge("that share on the programs that are held out"; at_least(0.9))),
    (mean_points(lead_over_best(without_bolt))
        | judge("mean points ahead of the best fresh -fprofile-use"; null)),
    (map(select(.use == "tuning")) | mean_points(lead_over_peer)
        | judge("where BOLT may follow it: the tuning programs"; at_least(3))),
    (map(select(.use == "held out")) | mean_points(lead_over_peer)
        | judge("where BOLT may follow it: those held out"; at_least(2))),
    (each_program(lead_over_peer | as_points)
        | judge("where BOLT may follow it: each program"; at_least(-1))),
    (mean_points([row(.[0].program; "exact"; "fresh"), best(without_bolt) | .speedup]
            | select(all) | .[0] - .[1])
        | judge("plugin alone with fresh exact counts, points ahead of the best -fprofile-use";
            at_least(-0.5))),
    (mean_points(lead("both"; ["plugin"]).value)
        | judge("points that the rewriter adds after the plugin"; at_least(1)));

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
    (each_program(lead_over_clang)
        | judge("points ahead of clang with its own stale profile, in absolute time"; at_least(0)));

def targets: safety_targets, match_targets, peer_targets, (map(select(.large | not)) | mean_targets),
    (map(select(.large)) | group_by(.program)[] | large_targets), program_targets;
