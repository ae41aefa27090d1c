# What the tables and the chart share.

def fixed($places): pow(10; $places) as $scale | (. * $scale | round) as $whole
    | (if $whole < 0 then "-" else "" end) + ($whole | fabs / $scale | floor | tostring) + "."
        + (($whole | fabs) % $scale + $scale | tostring | .[1:]);

def signed: fixed(1) | if startswith("-") then . else "+" + . end;

def interval: if . then "\(.speedup | signed) (\(.low | signed) to \(.high | signed))" else null end;

# Of a row, in percent.
def growth($key): 100 * (.build[$key] / .baseline_build[$key] - 1);

def mean: if length > 0 then add / length else null end;

# Like unique, but in the order of first appearance.
def distinct: reduce .[] as $item ([]; if index([$item]) then . else . + [$item] end);

# These take an array of rows.

def programs: map(.program) | unique;

def row($program; $pipeline; $age):
    first((.[] | select(.program == $program and .pipeline == $pipeline and .age == $age)), null);

# The fastest of the fresh rows of these pipelines, among the rows of one program.
def best($names): map(select(.age == "fresh" and (.pipeline | IN($names[])))) | max_by(.speedup);
def without_bolt: ["instrumented", "instrumented_tuned", "instrumented_padded"];
def before_bolt: ["instrumented_bolt", "instrumented_tuned_bolt"];

# The mean gain of one row over that of another, on the programs that have both.  A share of a gain
# of under 1% would be noise.
def share($part; $whole): . as $rows
    | [programs[] as $program | [$part, $whole | . as [$pipeline, $age] | $rows
        | row($program; $pipeline; $age).speedup] | select(all)]
    | if length > 0 and (map(.[1]) | mean) >= 1
      then (map(.[0]) | add) / (map(.[1]) | add) else null end;

# One row for each pipeline, in the order of the program that has the most.
def pipelines: group_by(.program) | sort_by(-length) | add // []
    | map({pipeline, title}) | distinct;

# Rows compare only within one compiler and one way of timing.
def by_setting: group_by(.compiler, .timing) | sort_by(-length);

def setting: .[0] | .compiler + if .timing == "apart" then ", run apart" else "" end;
