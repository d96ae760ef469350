-- Implements the `-save` command of a Warcraft III map.
--
-- A "code" is the text that encodes a player's progress, and a "slot" is a numbered save on the player's disk. A
-- "hook" is a callback of the map. `value` is the index of a tree of saved fields in the array `heap`. To "record" an
-- error is to set `errorCode` to a message id such as NO_HOOK.

--- Records SINGLE_PLAYER if the schema forbids making codes in this game.
function checkPlayerCount()
  if humanPlayerCount < 2 and not SAVES_IN_SINGLE_PLAYER then
    setError(SINGLE_PLAYER, "")
  end
end

--- Prevents the code in `body` from being loaded in this game, which would duplicate what the player has given away
--- since. Returns its fingerprint.
---@return integer
function markCodeAsMade()
  lastFingerprint = computeFingerprint()
  wasMadeInThisGame[lastFingerprint] = 1
  return lastFingerprint
end

--- Encodes the player's state into `formattedLines` and NEW_CODE_RECORD, and writes it to `all codes`. Leaves the
--- saved units in `heroes`. On failure it records an error.
---@param playerId integer
function makePlayerCode(playerId)
  local value = 0
  local level = 0
  checkPlayerCount()
  if NEEDS_HOOKS and not hasHook(ON_SAVE) then
    setError(NO_HOOK, "")
  elseif errorCode == 0 then
    value = capturePlayerState(playerId)
    level = stats[HERO_LEVEL] * boolToInt(heroCount > 0)
    value = runHooks(ON_SAVE, playerId, value)
  end
  if errorCode == 0 then
    -- A hook may have changed the current name by calling `Savestone.encode` or `Savestone.decode`.
    setCurrentName(playerNames[playerId])
    encodeValue(value)
  end
  if errorCode > 0 then
    return
  end
  local fileName = I2S(markCodeAsMade() & 0x7fffffff)
  if level > 0 then
    fileName = "level " .. I2S(level) .. " " .. fileName
  end
  writeCodeAsText(fileName)
  cacheNewCode()
  setRecordNumber(NEW_CODE_RECORD, RECORD_LEVEL, level)
end

--- Shows the code of the player's state and writes it to `slot`, or to an automatically chosen slot if that is 0.
--- The example in the crate's README.md depends on this function's name.
---@param playerId integer
---@param slot integer
function save(playerId, slot)
  if slot == 0 and isSlotRequired[playerId] == 1 then
    showSlotRequest()
    return
  end
  makePlayerCode(playerId)
  if errorCode > 0 then
    return
  end
  showMessage(playerId, SAVED)
  showFormattedCode(playerId)
  storeNewCodeInSlot(slot, getAncestorIdentity(playerId))
  showNotices(playerId)
  setAncestor(playerId, getCodeIdentity(NEW_CODE_RECORD))
  isSlotRequired[playerId] = 0
end
