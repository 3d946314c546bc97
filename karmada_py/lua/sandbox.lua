-- Builds the globals that a script sees. Returns the function that runs one script.
local call_kube = ...

string.dump = nil -- every string has this table's functions as methods

local RANK = { number = 1, string = 2, boolean = 3 }

local function precedes(a, b)
  local kind = type(a)
  if kind ~= type(b) then return RANK[kind] < RANK[type(b)] end
  if kind == "boolean" then return b and not a end
  return a < b
end

-- For each table that a script made with `{}`, the position at which each of its string keys was first set.
local positions = setmetatable({}, { __mode = "k" })
local keys_set = 0

local RECORDING = {
  __newindex = function(t, key, value)
    if key == nil or key ~= key then error("table index is " .. tostring(key), 2) end
    if type(key) == "string" and value ~= nil then
      keys_set = keys_set + 1
      positions[t] = positions[t] or {}
      positions[t][key] = positions[t][key] or keys_set
    end
    rawset(t, key, value)
  end,
}

local function new_table() return setmetatable({}, RECORDING) end

-- Lua's own order follows hashes. Karmada's Lua follows insertion, which its users' scripts rely on.
-- Where the order of insertion is not known, as in an argument, the keys are sorted.
local function ordered_pairs(t)
  if type(t) ~= "table" then error("bad argument #1 to 'pairs' (table expected, got " .. type(t) .. ")", 2) end
  local keys, unordered, at = {}, {}, 0
  for key in next, t do table.insert(RANK[type(key)] and keys or unordered, key) end
  local position = positions[t]
  table.sort(keys, position and function(a, b)
    if position[a] and position[b] then return position[a] < position[b] end
    return precedes(a, b)
  end or precedes)
  for _, key in ipairs(unordered) do table.insert(keys, key) end
  return function()
    repeat at = at + 1 until keys[at] == nil or t[keys[at]] ~= nil
    if keys[at] ~= nil then return keys[at], t[keys[at]] end
  end, t, nil
end

-- Karmada's Lua prints all the digits of a whole number, and formats any value with %s.
local function to_string(value)
  if type(value) == "number" and value % 1 == 0 and math.abs(value) < 2 ^ 63 then return ("%.0f"):format(value) end
  return tostring(value)
end

local function format(pattern, ...)
  local count, values = select("#", ...), { ... }
  for at = 1, count do
    local kind = type(values[at])
    if kind ~= "number" and kind ~= "string" then values[at] = tostring(values[at]) end
  end
  local ok, text = pcall(string.format, pattern, unpack(values, 1, count))
  return ok and text or error(text, 2)
end

-- The closure hides the Python function, and an error is always a string.
local function kube_function(name)
  return function(...)
    local ran, ok, result = pcall(call_kube, name, ...)
    if not (ran and ok) then error("kube." .. name .. ": " .. (ran and result or "bad argument"), 2) end
    return result
  end
end

local function copy(source)
  local result = {}
  for key, value in next, source do result[key] = value end
  return result
end

local LIBRARIES = { string = copy(string), table = table, math = math, os = { time = os.time, date = os.date } }
LIBRARIES.string.format = format
LIBRARIES.kube = {}
for _, name in ipairs({ "resourceAdd", "getResourceQuantity", "accuratePodRequirements", "getPodDependencies" }) do
  LIBRARIES.kube[name] = kube_function(name)
end

local BASE = {
  _VERSION = _VERSION, assert = assert, error = error, ipairs = ipairs, next = next, pairs = ordered_pairs,
  pcall = pcall, print = function() end, select = select, tonumber = tonumber, tostring = to_string, type = type,
  unpack = unpack, xpcall = xpcall, __new_table = new_table,
}

-- Copies, and no fallback through a metatable: a script may set a built-in name to nil and expect to read nil.
local function new_globals()
  local globals, loaded = copy(BASE), {}
  for name, library in next, LIBRARIES do
    loaded[name] = copy(library)
    globals[name] = loaded[name]
  end
  globals._G = globals
  globals.require = function(name)
    return loaded[name] or error("module '" .. tostring(name) .. "' not found", 2)
  end
  return globals
end

local function run(chunk, name, arguments, count)
  local globals = new_globals()
  setfenv(chunk, globals)()
  if type(globals[name]) ~= "function" then error("the script does not define the function " .. name, 0) end
  if arguments then return globals[name](unpack(arguments, 1, count)) end
end

local function outcome(ok, first, second)
  if ok then return true, first, second end
  return false, tostring(first), nil
end

local compiled = setmetatable({}, { __mode = "v" })

-- `recording` is the source with `__new_table()` for each `{}`. Without arguments, the function is not called.
return function(source, recording, name, arguments, count)
  if source:byte(1) == 27 then return false, "the script must be text, not bytecode", nil end
  local chunk, problem = compiled[source], nil
  if not chunk then
    chunk, problem = loadstring(source, "=script")
    if not chunk then return false, problem, nil end
    chunk = loadstring(recording, "=script") or chunk
    compiled[source] = chunk
  end
  return outcome(pcall(run, chunk, name, arguments, count))
end
