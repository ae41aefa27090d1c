# benchmarks.json as Markdown.
include "common";

def cell: if . == null then "" else tostring | gsub("\\|"; "\\|") | gsub("<"; "&lt;") end;
def line: "| " + (map(cell) | join(" | ")) + " |";
def table($head; $lines):
    if $lines == [] then empty else ($head | line), ($head | map("---") | line), ($lines[] | line), "" end;

def interval: if . then "\(.speedup | signed) (\(.low | signed) to \(.high | signed))" else null end;
def growth($key): 100 * (.build[$key] / .baseline_build[$key] - 1) | signed + "%";

# The mean gain of one row over that of another, on the programs that have both.  A share of a gain
# of under 1% would be noise.
def share($part; $whole): . as $rows
    | [programs[] as $program | [$part, $whole | . as [$pipeline, $age] | $rows
        | row($program; $pipeline; $age).speedup] | select(all)]
    | if length > 0 and (map(.[1]) | mean) >= 1
      then (map(.[0]) | add) / (map(.[1]) | add) | fixed(2) else null end;

def program_table: . as $rows | .[0].program as $program
    | "#### \($program)", "",
      "\(map("\(.orders) link orders of \(.rounds) rounds") | unique | join("; ")).", "",
      table(["pipeline", "fresh, or no profile", "stale", "kept", "text", "stripped file", "build"];
        [pipelines[] | .pipeline as $name
            | ($rows | row($program; $name; "fresh") // row($program; $name; "none")) as $fresh
            | ($rows | row($program; $name; "stale")) as $stale
            | [.title, ($fresh | interval), ($stale | interval),
               ($rows | share([$name, "stale"]; [$name, "fresh"])),
               ($stale // $fresh | growth("text_bytes"), growth("stripped_bytes"),
                    "\(.build.build_seconds | round) s")]]);

def each_program(value): [group_by(.program)[] | .[0].program as $program
    | value | select(. != null) | "\($program) \(.)"] | if . == [] then null else join(", ") end;

def stale($pipeline): row(.[0].program; $pipeline; "stale");

def lead_over_peers: stale("both").speedup as $ours
    | [stale("autofdo_samples", "autofdo_traces", "autofdo_bolt", "bolt").speedup | values]
    | if $ours and length > 0 then $ours - max | signed else null end;

def worst_of_ours: [stale("plugin", "rewriter", "both").speedup | values] | min | values | signed;

def yaml_beside_bolt: [stale("rewriter_yaml", "bolt").speedup]
    | if all then map(signed) | join(" against ") else null end;

def rewrite_cost($key): [stale("rewriter", "bolt").build.rewrite[$key]]
    | if all then .[0] / .[1] | fixed(2) else null end;

def clang_over_gcc: [stale("clang"), row(.[0].program; "clang_O2"; "none") | .speedup]
    | if all then 100 * ((1 + .[0] / 100) * (1 + .[1] / 100) - 1) | signed else null end;

def summary: table(["with the stale profile", "measured", "target"]; [
    ["plugin, as a share of fresh -fprofile-use's gain",
        share(["plugin", "stale"]; ["instrumented", "fresh"]), "at least 0.9"],
    ["plugin and rewriter, the same",
        share(["both", "stale"]; ["instrumented", "fresh"]), "at least 1.0"],
    ["plugin, as a share of the gain of fresh -fprofile-use with all jumps padded",
        share(["plugin", "stale"]; ["instrumented_padded", "fresh"]), null],
    ["plugin, as a share of its own fresh gain",
        share(["plugin", "stale"]; ["plugin", "fresh"]), "at least 0.95"],
    ["plugin with -flto, as a share of fresh -flto -fprofile-use's gain",
        share(["lto_plugin", "stale"]; ["lto_instrumented", "fresh"]), "at least 0.85"],
    ["plugin and rewriter, points ahead of the best of AutoFDO and BOLT",
        each_program(lead_over_peers), "above 0"],
    ["the slowest of plugin, rewriter and both, in % over -O2",
        each_program(worst_of_ours), "at least -1"],
    ["the rewriter's gain from BOLT's YAML, and BOLT's own",
        each_program(yaml_beside_bolt), "at least 0.9 of BOLT's"],
    ["CPU time of the rewrite, as a share of BOLT's",
        each_program(rewrite_cost("seconds")), "at most 0.5"],
    ["peak memory of the rewrite, as a share of BOLT's",
        each_program(rewrite_cost("peak_kib")), "at most 0.5"],
    ["clang probes in absolute time, in % over GCC's -O2", each_program(clang_over_gcc), null]
    | select(.[1])]);

"Measured on: \(.machine | cell).", "",
(if .rows == [] then empty else "![Speed-up of each pipeline](benchmarks.svg)", "" end),
(.rows | by_setting[] | "### \(setting)", "", summary, (group_by(.program)[] | program_table)),
(.figures | group_by(.part)[] | "### From \(.[0].part).sh", "",
    table(["figure", "measured", "target"]; map([.what, .value, .target])))
