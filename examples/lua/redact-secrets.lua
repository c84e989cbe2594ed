-- Hides likely secrets in every reply and prompt, and in what you write to an agent.
local PATTERNS = {
  "AKIA" .. ("[%u%d]"):rep(16),
  "gh[pousr]_" .. ("%w"):rep(20) .. "%w*",
  "%f[%w]sk%-" .. ("[%w_%-]"):rep(20) .. "[%w_%-]*",
  "%-%-%-%-%-BEGIN [%u ]*PRIVATE KEY%-%-%-%-%-.-%-%-%-%-%-END [%u ]*PRIVATE KEY%-%-%-%-%-",
  -- A key whose end is beyond the reply.
  "%-%-%-%-%-BEGIN [%u ]*PRIVATE KEY%-%-%-%-%-.*",
}

local function redact(value)
  if type(value) == "string" and #value >= 20 then
    for _, pattern in ipairs(PATTERNS) do
      value = value:gsub(pattern, "[redacted]")
    end
  elseif type(value) == "table" then
    local renamed = {}
    for key, item in pairs(value) do
      value[key] = redact(item)
      if redact(key) ~= key then renamed[key] = redact(key) end
    end
    for key, hidden in pairs(renamed) do
      value[hidden], value[key] = value[key], nil
    end
  end
  return value
end

_G["global-output"] = function(call)
  return redact(call.result)
end

function hook_system_prompt(prompt)
  prompt.system_prompt = redact(prompt.system_prompt)
  return prompt
end

function hook_user_prompt(prompt)
  prompt.content = redact(prompt.content)
  return prompt
end
