-- Runs the hook that receives a typed code which is not this save system's, so that a map's old loader can serve it.
--
-- A hook is a callback of a Warcraft III map: a trigger in a `udg_` variable of the World Editor, or a Lua function.
-- JASS is the game's other script language, to which this file is also compiled. To "record" an error is to set
-- `errorCode`.

-- The results of a hook. A positive result is the address in `heap` of a value to load.
CODE_IGNORED = 0
--- The map has loaded the code itself.
CODE_ACCEPTED = -1
--- The hook has recorded VETOED with its reason.
CODE_REJECTED = -2

--- Executes the trigger, which accepts `code` by emptying `udg_SavestoneCode`, or rejects it with `udg_SavestoneVeto`.
---@param playerId integer
---@param code string
---@return integer
function runUnknownCodeTrigger(playerId, code)
  local previousCode = udg_SavestoneCode
  local result = CODE_IGNORED
  udg_SavestonePlayer = Player(playerId)
  udg_SavestoneCode = code
  udg_SavestoneVeto = ""
  TriggerExecute(udg_SavestoneOnUnknownCode)
  if #udg_SavestoneVeto > 0 then
    setError(VETOED, udg_SavestoneVeto)
    result = CODE_REJECTED
  elseif #udg_SavestoneCode == 0 then
    result = CODE_ACCEPTED
  end
  -- The variable is also the argument of the trigger that starts a load.
  udg_SavestoneCode = previousCode
  return result
end

--- Runs the Lua hook. This default, for JASS, ignores the code. In Lua scripts, `lua/api.lua` overrides it.
---@param _playerId integer
---@param _code string
---@return integer
function runUnknownCodeFunction(_playerId, _code)
  return CODE_IGNORED
end

--- Returns whether the map has a trigger or a Lua function for unknown codes.
---@return boolean
function hasUnknownCodeHook()
  if HAS_GUI then
    if udg_SavestoneOnUnknownCode ~= nil then
      return true
    end
  end
  return hasLuaHook(ON_UNKNOWN_CODE)
end

--- Passes `code` to the trigger, and to the Lua function if the trigger ignores it.
---@param playerId integer
---@param code string
---@return integer
function runUnknownCodeHooks(playerId, code)
  local result = CODE_IGNORED
  if HAS_GUI then
    if udg_SavestoneOnUnknownCode ~= nil then
      result = runUnknownCodeTrigger(playerId, code)
    end
  end
  if result == CODE_IGNORED then
    result = runUnknownCodeFunction(playerId, code)
  end
  return result
end
