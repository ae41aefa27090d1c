-- A broad workload for Lua 5.4:  lua lua.lua train|measure|untrained SECONDS
--
-- Training and measuring differ in their data, their sizes and their mix of tasks, and each has
-- tasks that the other lacks.  The untrained tasks use parts of the interpreter that training never
-- runs.  Every task returns a checksum, which is printed.

local state = 1
local function random(limit)
  state = (state * 1103515245 + 12345) & 0x7fffffff
  return (state >> 8) % limit + 1
end

local syllables = {"ka", "lo", "mi", "ter", "su", "ra", "ven", "o", "dis", "pe", "nu", "gar"}
local function word()
  local parts = {}
  for i = 1, random(4) do parts[i] = syllables[random(#syllables)] end
  return table.concat(parts)
end

local function text(words)
  local parts = {}
  for i = 1, words do
    local kind = random(12)
    parts[i] = kind == 1 and tostring(random(100000)) or kind == 2 and word() .. ".\n" or word()
  end
  return table.concat(parts, " ")
end

local tasks = {}

function tasks.trees(depth)
  local function grow(level)
    if level == 0 then return {value = random(100)} end
    return {left = grow(level - 1), right = grow(level - 1)}
  end
  local function total(node)
    return node.value or total(node.left) + total(node.right)
  end
  return total(grow(depth))
end

function tasks.orbits(steps)
  local bodies = {}
  for i = 1, 6 do
    bodies[i] = {x = random(90) / 9 + i, y = random(90) / 7, vx = 0.0, vy = 0.0, mass = random(9)}
  end
  for _ = 1, steps do
    for i, a in ipairs(bodies) do
      for j = i + 1, #bodies do
        local b = bodies[j]
        local dx, dy = a.x - b.x, a.y - b.y
        local force = 0.01 / math.sqrt(dx * dx + dy * dy + 0.1) ^ 3
        a.vx, a.vy = a.vx - dx * b.mass * force, a.vy - dy * b.mass * force
        b.vx, b.vy = b.vx + dx * a.mass * force, b.vy + dy * a.mass * force
      end
      a.x, a.y = a.x + a.vx * 0.01, a.y + a.vy * 0.01
    end
  end
  return math.floor(bodies[1].x * 1000)
end

function tasks.words(count)
  local source, seen, keys = text(count), {}, {}
  for name in source:gmatch("%a+") do seen[name] = (seen[name] or 0) + 1 end
  for name in pairs(seen) do keys[#keys + 1] = name end
  table.sort(keys, function(a, b)
    if seen[a] ~= seen[b] then return seen[a] > seen[b] end
    return a < b
  end)
  local changed, numbers = source:gsub("%d+", function(digits) return ("%x"):format(digits) end)
  return #keys + #changed:upper() + numbers + (source:find(keys[#keys], 1, true) or 0)
end

local function encode(value)
  if type(value) == "string" then return string.format("%q", value) end
  if type(value) ~= "table" then return tostring(value) end
  local parts = {}
  for key, item in pairs(value) do
    table.insert(parts, "[" .. encode(key) .. "]=" .. encode(item))
  end
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

function tasks.serialize(count)
  local records = {}
  for i = 1, count do
    records[i] = {id = i, name = word(), score = random(1000) / 8, tags = {word(), i % 2 == 0}}
  end
  local source = encode(records)
  return #source + #load("return " .. source)()
end

function tasks.compile(count)
  local lines = {"local sum = 0"}
  for i = 1, count do
    lines[#lines + 1] = ([[
      do local function f(n, ...) local t = {...}
        for i = 1, n do if i %% %d == 0 and t[1] then n = n + #t elseif i > 2 then break end end
        while n > %d do n = n // 2 end return n end
      sum = sum + f(%d, "%s") end]]):format(random(5), random(9), i % 7, word())
  end
  return load(table.concat(lines, "\n") .. " return sum")()
end

function tasks.objects(count)
  local Vector = {}
  Vector.__index = Vector
  local function new(x, y) return setmetatable({x = x, y = y}, Vector) end
  Vector.__add = function(a, b) return new(a.x + b.x, a.y + b.y) end
  Vector.__lt = function(a, b) return a:norm() < b:norm() end
  function Vector:norm() return math.abs(self.x) + math.abs(self.y) end
  local sum, smaller = new(0, 0), 0
  for _ = 1, count do
    local step = new(random(21) - 11, random(21) - 11)
    if step < sum then smaller = smaller + 1 end
    sum = sum + step
  end
  return sum:norm() + smaller
end

function tasks.coroutines(count)
  local function check(value)
    if value % 17 == 0 then error({code = value}) end
    return value, select("#", value, count)
  end
  local sum = 0
  for value in coroutine.wrap(function()
    for _ = 1, count do coroutine.yield(random(1000)) end
  end) do
    local ok, result = pcall(check, value)
    sum = sum + (ok and result or -result.code)
  end
  return sum
end

function tasks.heap(count)
  local heap, sum = {}, 0
  for size = 1, count do
    local at, value = size, random(100000)
    while at > 1 and heap[at // 2] > value do heap[at], at = heap[at // 2], at // 2 end
    heap[at] = value
  end
  while #heap > 1 do
    local at, value = 1, table.remove(heap)
    sum = (sum * 31 + heap[1]) % 1000003
    while at * 2 <= #heap do
      local child = at * 2
      if child < #heap and heap[child + 1] < heap[child] then child = child + 1 end
      if heap[child] >= value then break end
      heap[at], at = heap[child], child
    end
    heap[at] = value
  end
  return sum
end

function tasks.closures(count)
  local function counter(step)
    local value = 0
    return function() value = value + step return value end
  end
  local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
  local sum = 0
  for i = 1, count do
    local advance = counter(i % 5)
    sum = sum + advance() + advance() + fibonacci(random(7))
  end
  return sum
end

function tasks.matrices(size)
  local a, b, trace = {}, {}, 0.0
  for i = 1, size do
    a[i], b[i] = {}, {}
    for j = 1, size do a[i][j], b[i][j] = random(9) / 2, random(9) end
  end
  for i = 1, size do
    for j = 1, size do
      local row, sum = a[i], 0.0
      for k = 1, size do sum = sum + row[k] * b[k][j] end
      trace = trace + sum
    end
  end
  return math.floor(trace)
end

function tasks.checksum(words)
  local source, crc = text(words), 0xffffffff
  for i = 1, #source do
    crc = crc ~ source:byte(i)
    for _ = 1, 4 do crc = (crc >> 1) ~ (0xedb88320 & -(crc & 1)) end
  end
  return crc
end

function tasks.distance(words)
  local a, b, previous = text(words), text(words), {}
  for j = 0, #b do previous[j] = j end
  for i = 1, #a do
    local row, letter = {[0] = i}, a:sub(i, i)
    for j = 1, #b do
      local cost = letter == b:sub(j, j) and 0 or 1
      row[j] = math.min(previous[j] + 1, row[j - 1] + 1, previous[j - 1] + cost)
    end
    previous = row
  end
  return previous[#b]
end

function tasks.queens(size)
  local columns, rising, falling = {}, {}, {}
  local function place(row)
    if row > size then return 1 end
    local found = 0
    for column = 1, size do
      local up, down = row + column, row - column + size
      if not (columns[column] or rising[up] or falling[down]) then
        columns[column], rising[up], falling[down] = true, true, true
        found = found + place(row + 1)
        columns[column], rising[up], falling[down] = false, false, false
      end
    end
    return found
  end
  return place(1)
end

function tasks.packing(count)
  local layout, sum = ("<i2>I4!8dz s1 j f"):rep(4), 0
  local fields = {}
  for at = 1, 28, 7 do table.move({-7, 8, 0.5, "zero", "short", 1 << 40, 2.0}, 1, 7, at, fields) end
  for i = 1, count do
    fields[2] = i
    sum = sum + select(2, layout:unpack(layout:pack(table.unpack(fields))))
  end
  return sum
end

function tasks.unicode(count)
  local source, sum = utf8.char(71, 0xf6, 0x3c0, 0x6570, 0x1d11e, 32):rep(100), 0
  for _ = 1, count do
    sum = sum + utf8.len(source) + utf8.offset(source, 300 + random(200))
    sum = sum + #utf8.char(utf8.codepoint(source, 1, 260)) + #source:reverse():lower()
  end
  return sum
end

function tasks.bytecode(count)
  local sum = 0
  for i = 1, count do
    local image = string.dump(i % 2 == 0 and tasks.compile or tasks.objects, true)
    sum = sum + debug.getinfo(load(image, "image", "b"), "u").nups
  end
  return sum
end

function tasks.tracing(count)
  local seen = 0
  local function traced(n)
    local guard <close> = setmetatable({}, {__close = function() seen = seen + 1 end})
    return #debug.traceback(guard and n, 1) > 0 and debug.getlocal(1, 1)
  end
  debug.sethook(function() seen = seen + debug.getinfo(2, "lnS").currentline % 2 end, "crl")
  for _ = 1, count do traced("here") end
  debug.sethook()
  return seen
end

function tasks.generations(count)
  collectgarbage("generational")
  local notes, kept = setmetatable({}, {__mode = "k"}), {}
  local finalized = {__gc = rawlen}
  for i = 1, count do
    local key = setmetatable({}, finalized)
    notes[key], kept[i % 500 + 1] = kept, key
  end
  collectgarbage("incremental")
  return #kept
end

function tasks.brackets(count)
  local source, sum = ("(a [b (c d) e] (f (g h)) 'i j' k) "):rep(40), 0
  for _ = 1, count do
    for _ in source:gmatch("%b()") do sum = sum + 1 end
    sum = sum + #source:gsub("%f[%w_](['a-f]).-%1", "<%1%0>")
  end
  return sum
end

local inputs = {
  train = {seed = 7, rounds = 9, {"trees", 12}, {"orbits", 900}, {"words", 3000},
    {"serialize", 250}, {"compile", 250}, {"objects", 7000}, {"coroutines", 9000}, {"heap", 4000},
    {"closures", 5000}, {"matrices", 55}, {"checksum", 2000}},
  measure = {seed = 20011, rounds = 11, {"queens", 8}, {"words", 4500}, {"heap", 3000},
    {"objects", 11000}, {"trees", 13}, {"serialize", 400}, {"distance", 25}, {"closures", 4000},
    {"orbits", 1300}, {"compile", 170}, {"coroutines", 6000}},
  untrained = {seed = 313, rounds = 6, {"packing", 5000}, {"unicode", 2000}, {"bytecode", 5000},
    {"tracing", 600}, {"generations", 30000}, {"brackets", 40}},
}

local input, seconds = inputs[arg[1]], tonumber(arg[2] or 1)
assert(input and seconds, "usage: lua lua.lua train|measure|untrained SECONDS")
state = input.seed
local sums = {}
for _ = 1, math.ceil(input.rounds * seconds) do
  for number, task in ipairs(input) do
    sums[number] = ((sums[number] or 0) * 31 + tasks[task[1]](task[2])) % 1000000007
  end
end
for number, task in ipairs(input) do print(task[1], sums[number]) end
