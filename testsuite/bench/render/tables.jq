# benchmarks.json as Markdown.
include "common";
include "targets";

def cell: if . == null then "" else tostring | gsub("\\|"; "\\|") | gsub("<"; "&lt;") end;
def line: "| " + (map(cell) | join(" | ")) + " |";
def table($head; $lines):
    if $lines == [] then empty else ($head | line), ($head | map("---") | line), ($lines[] | line), "" end;

def interval: if . then "\(.speedup | signed) (\(.low | signed) to \(.high | signed))" else null end;
def growth($key): 100 * (.build[$key] / .baseline_build[$key] - 1) | signed + "%";

def program_table: . as $rows | .[0].program as $program
    | "#### \($program)", "",
      "\(map("\(.orders) link orders of \(.rounds) rounds") | unique | join("; ")).", "",
      table(["pipeline", "fresh, or no profile", "stale", "kept", "text", "stripped file", "build"];
        [pipelines[] | .pipeline as $name
            | ($rows | row($program; $name; "fresh") // row($program; $name; "none")) as $fresh
            | ($rows | row($program; $name; "stale")) as $stale
            | [.title, ($fresh | interval), ($stale | interval),
               ($rows | share([$name, "stale"]; [$name, "fresh"]) | if . then fixed(2) else . end),
               ($stale // $fresh | growth("text_bytes"), growth("stripped_bytes"),
                    (.build.build_seconds | if . then "\(round) s" else . end))]]);

"Measured on: \(.machine | cell).", "",
(if .rows == [] then empty else "![Speed-up of each pipeline](benchmarks.svg)", "" end),
(.rows | by_setting[] | "### \(setting)", "",
    table(["with the stale profile", "measured", "target", "met"]; [targets]),
    (group_by(.program)[] | program_table)),
(.figures | group_by(.part)[] | "### From \(.[0].part).sh", "",
    table(["figure", "measured", "target"]; map([.what, .value, .target])))
