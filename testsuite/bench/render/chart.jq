# benchmarks.json as an SVG chart: a panel for each program, and two bars for each pipeline.
include "common";

def label_width: 230;
def panel_width: 230;
def row_height: 26;
def top: 60;

def text($x; $y; $style): "<text x='\($x)' y='\($y)' \($style)>\(@html)</text>";
def box($x; $y; $width; $height; $style):
    "<rect x='\($x)' y='\($y)' width='\($width)' height='\($height)' \($style)/>";
def rule($x1; $y1; $x2; $y2; $colour):
    "<line x1='\($x1)' y1='\($y1)' x2='\($x2)' y2='\($y2)' stroke='\($colour)'/>";

def colour: (if .title | startswith("staleprof") then "#1565c0" else "#6d6d6d" end) as $hue
    | "fill='\($hue)' fill-opacity='\(if .age == "stale" then 1 else 0.35 end)'";

# $zero is where 0% lies, and $scale the width of 1%.
def bar($zero; $scale; $y):
    def x: $zero + . * $scale | round;
    box([.speedup, 0] | min | x; $y; .speedup | fabs * $scale | round; 10; colour),
    rule(.low | x; $y + 5; .high | x; $y + 5; "black"),
    (([.high, 0] | max | x + 4) as $x | .speedup | signed | text($x; $y + 9; "font-size='10'"));

def panel($left; $pipelines; $least; $scale): . as $rows | ($left - $least * $scale | round) as $zero
    | (.[0].program | text($zero; top - 8; "font-weight='bold'")),
      rule($zero; top; $zero; top + ($pipelines | length) * row_height; "#999"),
      ($pipelines | to_entries[] | .key as $number | .value.pipeline as $name
        | $rows[] | select(.pipeline == $name)
        | bar($zero; $scale; top + $number * row_height + {fresh: 2, none: 8, stale: 13}[.age]));

(.rows | by_setting | first // []) as $rows
| ($rows | pipelines) as $pipelines
| ([0, $rows[].low] | min) as $least
| ((panel_width - 50) / (([1, $rows[].high] | max) - $least)) as $scale
| ([label_width + ($rows | programs | length) * panel_width, 620] | max) as $width
| (top + ($pipelines | length) * row_height + 10) as $height
| "<svg xmlns='http://www.w3.org/2000/svg' width='\($width)' height='\($height)'"
    + " font-family='sans-serif' font-size='12'>",
  box(0; 0; $width; $height; "fill='white'"),
  ("Speed-up in %, \($rows[0].compiler // "no rows"). Solid: stale profile. Pale: fresh or none."
    + " Line: 95% interval." | text(8; 20; "")),
  ($pipelines | to_entries[] | (top + .key * row_height) as $y
    | (select(.key % 2 == 0) | box(0; $y; $width; row_height; "fill='#f4f4f4'")),
      (.value.title | text(8; $y + 17; ""))),
  ($rows | group_by(.program) | to_entries[] | (label_width + .key * panel_width) as $left
    | .value | panel($left; $pipelines; $least; $scale)),
  "</svg>"
