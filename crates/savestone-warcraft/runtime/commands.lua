-- Dispatches the commands of a Warcraft III map's save system. `runCommand` is the entry point.
--
-- Every machine runs these functions with the same arguments. A "code" is the text that encodes a player's progress,
-- and a "slot" is a numbered save on one player's disk. The "history" has the replaced codes as numbered entries. A
-- "sync message" is the game's broadcast from one machine to all. To "record" an error is to set `errorCode` to a
-- message id such as BAD_SLOT.

-- The actions of `runCommand`.
ACTION_SAVE = 1
ACTION_LOAD = 2
ACTION_LIST = 3
ACTION_RESTORE = 4
ACTION_RECEIVE = 5

--- True while a command runs. It prevents re-entry when a hook or a new unit fires a trigger that saves or loads.
isCommandRunning = false
--- False during map initialization, when sync messages cannot be sent.
hasGameStarted = false
--- By player id: the slot whose load was requested during map initialization, or 0.
deferredLoadSlots = newIntegerArray()
--- By player id: the number of slots that are being transferred for a load.
pendingLoadCounts = newIntegerArray()

--- Loads `code`, which is a code or one part of it. If `code` is empty, it starts the transfer of `slot`, or of slot 1.
---@param playerId integer
---@param slot integer
---@param code string
function loadCodeOrSlot(playerId, slot, code)
  slot = slot + boolToInt(slot == 0)
  if hasLoaded[playerId] == 1 then
    setError(ALREADY_LOADED, "")
  elseif #code > 0 then
    loadTypedCode(playerId, code)
  elseif hasGameStarted then
    pendingLoadCounts[playerId] = pendingLoadCounts[playerId] + 1
    sendRecord(TRANSFER_TO_LOAD, slot, slot)
  else
    deferredLoadSlots[playerId] = slot
  end
end

--- Loads or lists the record that has just been received for `purpose`.
---@param playerId integer
---@param purpose integer
function useReceivedRecord(playerId, purpose)
  if isInRange(purpose, TRANSFER_TO_LIST_SLOT, TRANSFER_TO_LIST_ENTRY) then
    showReceivedRecord(playerId, purpose)
  elseif pendingLoadCounts[playerId] > 0 then
    pendingLoadCounts[playerId] = pendingLoadCounts[playerId] - 1
    if hasLoaded[playerId] == 1 then
      setError(ALREADY_LOADED, "")
      return
    end
    local value = decodeReceivedRecord(playerId)
    if errorCode == 0 then
      loadValue(playerId, value, getReceivedIdentity(playerId), transferNumbers[playerId])
    end
  end
end

---@param action integer
---@param playerId integer
---@param slot integer
---@param text string
function dispatchAction(action, playerId, slot, text)
  if not isInRange(slot, 0, SLOT_COUNT) then
    setError(BAD_SLOT, I2S(SLOT_COUNT))
  elseif action == ACTION_SAVE then
    save(playerId, slot)
  elseif action == ACTION_LOAD then
    loadCodeOrSlot(playerId, slot, text)
  elseif action == ACTION_LIST then
    listSlots()
  elseif #text == 0 then
    listEntries()
  else
    restoreEntry(S2I(text), slot)
  end
end

--- Runs `action` for a player and shows its error, unless a command is already running. A `slot` of 0 selects the
--- default. `text` is the code to load, the number of the history entry to restore, or the sync message.
--- In Lua scripts, `lua/api.lua` wraps this function to catch the errors that hooks raise.
---@param action integer
---@param playerId integer
---@param slot integer
---@param text string
function runCommand(action, playerId, slot, text)
  local purpose = 0
  if isCommandRunning or playerId >= MAX_PLAYERS then
    return
  elseif action == ACTION_RECEIVE then
    purpose = receiveMessage(playerId, text)
    if purpose == 0 then
      return
    end
  end
  isCommandRunning = true
  beginOperation(playerNames[playerId])
  selectRecordOwner(playerId)
  if errorCode == 0 and action == ACTION_RECEIVE then
    useReceivedRecord(playerId, purpose)
  elseif errorCode == 0 then
    dispatchAction(action, playerId, slot, text)
  end
  if errorCode > 0 then
    showMessage(playerId, errorCode)
  end
  isCommandRunning = false
end
