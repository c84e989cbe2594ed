-- What a script can see, and how it is run. The arguments are the worker's functions, which stay out of its reach.
return function(deny, read_file, write_log, read_config)
  local BASICS = {
    "assert", "error", "getmetatable", "ipairs", "next", "pairs", "pcall", "rawequal", "rawget", "rawlen", "rawset",
    "select", "setmetatable", "tonumber", "tostring", "type", "xpcall", "_VERSION",
  }
  local LIBRARIES = { "coroutine", "math", "string", "table", "utf8" }

  string.dump = nil
  getmetatable("").__metatable = false

  -- Tables that stand for what Lua lacks: "null", "array", or the digits of a very large integer.
  local marks = setmetatable({}, { __mode = "k" })
  local function marked(value, mark)
    marks[value] = mark
    return value
  end
  local null = marked({}, "null")

  -- An error from Python would be a Python object.
  local function shielded(callback, ...)
    local worked, first, second = pcall(callback, ...)
    if not worked then error("not enough memory", 0) end
    return first, second
  end

  local function new_environment()
    local environment = { pando_null = null }
    environment._G = environment
    for _, name in ipairs(BASICS) do environment[name] = _G[name] end
    for _, name in ipairs(LIBRARIES) do
      environment[name] = {}
      for key, value in pairs(_G[name]) do environment[name][key] = value end
    end
    function environment.print(...)
      local words = table.pack(...)
      for position = 1, words.n do words[position] = tostring(words[position]) end
      shielded(write_log, table.concat(words, "\t"))
    end
    function environment.pando_deny(message)
      shielded(deny, tostring(message or "A script denied it."))
      error("denied", 0)
    end
    function environment.pando_array(values) return marked(values or {}, "array") end
    function environment.pando_load_file(path) return shielded(read_file, tostring(path)) end
    function environment.pando_list_mcp_servers() return shielded(read_config).servers end
    function environment.pando_get_config(key)
      local value = shielded(read_config)
      for name in tostring(key or ""):gmatch("[^.]+") do
        if type(value) ~= "table" then return nil end
        value = value[name]
      end
      return value
    end
    return environment
  end

  local function described(problem)
    return type(problem) == "string" and problem or "an error that is a " .. type(problem)
  end

  local function no_function(name, value)
    return name .. " is named like a filter or a hook, but is a " .. type(value) .. " and not a function"
  end

  local function load_script(source, name)
    local environment = new_environment()
    local chunk, problem = load(source, "=" .. name, "t", environment)
    if not chunk then return nil, problem end
    local worked, failure = pcall(chunk)
    if not worked then return nil, described(failure) end
    for key, value in next, environment do
      local is_callback = type(key) == "string" and (key:find("%-input$") or key:find("%-output$") or key:find("^hook_"))
      if is_callback and type(value) ~= "function" then return nil, no_function(key, value) end
    end
    return environment, nil
  end

  local function run(environment, name, make_fields)
    local callback = rawget(environment, name)
    if callback == nil then return true, nil end
    if type(callback) ~= "function" then return false, no_function(name, callback) end
    local worked, value = pcall(callback, (shielded(make_fields)))
    if worked then return true, value end
    return false, described(value)
  end

  local function functions_of(environment)
    local names = {}
    for name, value in next, environment do
      if type(name) == "string" and type(value) == "function" then names[#names + 1] = name end
    end
    return names
  end

  return load_script, run, null, marked, function(value) return marks[value] end, functions_of
end
