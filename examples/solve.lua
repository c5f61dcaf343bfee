-- Assembles a 1-D Poisson matrix, multiplies, solves, and handles an error.
--     luajit solve.lua PREFIX/include/sparsa/sparsa.h PREFIX/lib/libsparsa.so.0
local ffi = require("ffi")

assert(arg[1], "give the paths of sparsa.h and of the library")
local header = assert(io.open(arg[1]))
ffi.cdef((header:read("*a"):gsub("\n#[^\n]*", "")))
header:close()
local lib = ffi.load(arg[2] or "sparsa") --[[@as sparsa]]

local function check(status)
  if status ~= lib.SPARSA_OK then
    error(("error %d: %s"):format(status, ffi.string(lib.sparsa_error_message())), 0)
  end
end

-- Calls `create` with a place for its result, which the collector will free.
---@generic T
---@param type `T`
---@return T
local function new(type, create)
  local result = ffi.new(type .. "*[1]")
  check(create(result))
  return ffi.gc(result[0], lib[type .. "_free"])
end

-- The collector cannot see a pointer in a struct, so each view's array is held here.
local arrays = setmetatable({}, { __mode = "k" })

local function vector(element, dtype, values)
  local data = ffi.new(element .. "[?]", #values, values)
  local size = ffi.sizeof("sparsa_view")
  local view = ffi.new("sparsa_view", size, data, dtype, lib.SPARSA_CPU, #values, 1, 1, 1)
  arrays[view] = data
  return view --[[@as sparsa_view]]
end

local function reals(values) return vector("double", lib.SPARSA_FLOAT64, values) end
local function indices(values) return vector("int32_t", lib.SPARSA_INT32, values) end
local function scalar(real) return ffi.new("sparsa_scalar", real, 0) --[[@as sparsa_scalar]] end

local function show(name, view)
  local line = name .. " ="
  for i = 0, tonumber(view.rows) - 1 do line = line .. (" %.6f"):format(arrays[view][i]) end
  print(line)
end

local n = 5
local rows, cols, values = {}, {}, {}
for i = 1, n do
  for j = math.max(i - 1, 1), math.min(i + 1, n) do
    table.insert(rows, i)
    table.insert(cols, j)
    table.insert(values, i == j and 2 or -1)
  end
end
local triplets = new("sparsa_coo", function(result)
  local index_base = 1
  return lib.sparsa_coo_create(n, n, reals(values), indices(rows), indices(cols), index_base, result)
end)
local a = new("sparsa_csr", function(result) return lib.sparsa_csr_from_coo(triplets, result) end)

local b = reals({ 0, 0, 0, 0, 0 })
check(lib.sparsa_csr_spmv(scalar(1), a, reals({ 1, 2, 3, 4, 5 }), scalar(0), b, lib.SPARSA_OP_NONE,
  lib.SPARSA_ALGORITHM_AUTO))
show("b", b)

local options = new("sparsa_solver_options", lib.sparsa_solver_options_create)
check(lib.sparsa_solver_options_set(options, "device", "auto"))
check(lib.sparsa_solver_options_set(options, "rtol", "1e-10"))
local solver = new("sparsa_solver", function(result)
  return lib.sparsa_solver_create(a, options, result)
end)
local x = reals({ 0, 0, 0, 0, 0 })
local report = ffi.new("sparsa_report", ffi.sizeof("sparsa_report")) --[[@as sparsa_report]]
check(lib.sparsa_solver_solve(solver, b, x, nil, report))
print(ffi.string(report.message))
print("device = " .. ffi.string(report.device))
show("x", x)

-- A right-hand side that is too short.
local solved, problem = pcall(check, lib.sparsa_solver_solve(solver, reals({ 1, 2 }), x, nil, nil))
if not solved then print(problem) end
