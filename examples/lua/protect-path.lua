-- Refuses an agent's calls that name a folder, to Pando's tools and to outside servers alike.
-- It guards against slips. A call that reaches a file by ID, by a wildcard or by searching does not name it.
local PROTECTED = "deploy"

local function names_it(text)
  return ("/" .. text .. "/"):find("[/%s\"'=]" .. PROTECTED:gsub("%p", "%%%0") .. "/") ~= nil
end

local function check(value)
  if type(value) == "string" and names_it(value) then
    pando_deny(PROTECTED .. "/ is protected. Ask the person to make this change.")
  elseif type(value) == "table" then
    for _, item in pairs(value) do check(item) end
  end
end

_G["global-input"] = function(call)
  if call.is_person then return nil end
  for _, field in ipairs({ "path", "paths", "file_path", "source", "destination", "command", "cwd" }) do
    check(call.parameters[field])
  end
end
