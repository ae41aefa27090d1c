# benchmarks.json as Markdown.
include "common";
include "targets";

def cell: if . == null then "" else tostring | gsub("\\|"; "\\|") | gsub("<"; "&lt;") end;
def line: "| " + (map(cell) | join(" | ")) + " |";
def table($head; $lines):
    if $lines == [] then empty else ($head | line), ($head | map("---") | line), ($lines[] | line), "" end;

def percent: if . then signed + "%" else . end;

def program_table: . as $rows
    | "#### \(.[0].program)", "",
      "\(map("\(.orders) link orders of \(.rounds) rounds") | unique | join("; ")).", "",
      table(["pipeline", "profile", "measuring", "untrained", "kept", "text", "stripped file", "build"];
        map(. as $row | [.title, .age, interval, (.untrained | interval),
            (if .age == "stale" then $rows | share([$row.pipeline, "stale"]; [$row.pipeline, "fresh"])
                else null end | if . then fixed(2) else . end),
            (growth("text_bytes", "stripped_bytes") | percent),
            (.build.build_seconds | if . then "\(round) s" else . end)]));

def headline: if . then [.speedup, .untrained.speedup, growth("text_bytes") | percent // "-"]
    | join(" / ") else null end;

def summary_table:
    table(["measuring / untrained / text", "use", "staleprof, stale", "best `-fprofile-use`, fresh",
            "the same with BOLT", "variants tried"];
        [group_by(.program) | sort_by(.[0].use != "tuning")[] | select(stale("both"))
            | [.[0].program, .[0].use,
               (stale("both"), best(without_bolt), best(before_bolt) | headline),
               (map(select(.age == "fresh" and (.pipeline | IN((without_bolt + before_bolt)[]))))
                   | length)]]);

"Measured on \(.machine | cell), with commit \(.commit | cell).", "",
(if .rows == [] then empty else "![Speed-up of each pipeline](benchmarks.svg)", "" end),
(.rows | by_setting[] | "### \(setting)", "", summary_table,
    table(["with the stale profile", "measured", "target", "met"]; [targets]),
    (group_by(.program)[] | program_table)),
(.figures | group_by(.part)[] | "### From \(.[0].part).sh", "",
    table(["figure", "measured", "target"]; map([.what, .value, .target])))
