-- Chooses the slot for a code, and moves the code that it replaces to the history.
--
-- A "slot" is a numbered record (see `records.lua`, whose rules against a desync apply here too) that contains a
-- player's save code. The "history" has the replaced codes as numbered entries. The "ancestor" of a save is the code
-- that was last loaded or saved for the same heroes, and a save that replaces its ancestor is a "continuation". Each
-- function acts for `recordOwnerId`, and shows its messages on that player's machine.

-- The numbers of a slot. A history entry has only the first.
--- The level of the first hero, or 0 if it is unknown. A code may contain experience instead of a level.
RECORD_LEVEL = 0
--- The history entry of the last code in the slot that was not replaced by a continuation, or 0.
DISPLACED_ENTRY = 1

--- By player id: the slot that was last loaded or saved, or 0.
lastSlots = newIntegerArray()
--- By player id: the number of consecutive continuations.
continuationCounts = newIntegerArray()
--- By player id: the history entry that the last continuation wrote.
lastContinuationEntries = newIntegerArray()

function readSlots()
  for slot = 1, SLOT_COUNT do
    readRecord(slot)
  end
end

--- Returns a slot whose `getCodeIdentity` is `identity`, or 0. It prefers the last one used, then the lowest.
--- MISSING_LINE is the identity of a free slot.
---@param identity string
---@return integer
function findSlot(identity)
  local foundSlot = 0
  for slot = SLOT_COUNT, 1, -1 do
    if getCodeIdentity(slot) == identity and (foundSlot == 0 or foundSlot ~= lastSlots[recordOwnerId]) then
      foundSlot = slot
    end
  end
  return foundSlot
end

--- Returns `requestedSlot`. If that is 0, it returns the slot that contains the ancestor, or else the code of
--- `recordId` itself, or else nothing; or 0 if there is no such slot.
---@param requestedSlot integer
---@param recordId integer
---@param ancestorIdentity string
---@return integer
function chooseSlot(requestedSlot, recordId, ancestorIdentity)
  readSlots()
  local ancestorSlot = findSlot(ancestorIdentity)
  local equalSlot = findSlot(getCodeIdentity(recordId))
  local freeSlot = findSlot(MISSING_LINE)
  if requestedSlot > 0 then
    return requestedSlot
  elseif ancestorSlot > 0 then
    return ancestorSlot
  elseif equalSlot > 0 then
    return equalSlot
  end
  return freeSlot
end

--- Returns the history entry for a code that a continuation replaces, or that has no slot. The first two in a sequence
--- get new entries, and later ones reuse the second, so that frequent saves do not push older codes out of the listing.
---@return integer
function getContinuationEntry()
  continuationCounts[recordOwnerId] = continuationCounts[recordOwnerId] + 1
  if continuationCounts[recordOwnerId] <= 2 then
    lastContinuationEntries[recordOwnerId] = allocateEntry()
  end
  return lastContinuationEntries[recordOwnerId]
end

--- Copies `recordId` to `slot`, which may be 0, after moving a different code in the slot to the history. Returns the
--- entry of that code, or 0 if there was none or it is the ancestor.
---@param slot integer
---@param recordId integer
---@param ancestorIdentity string
---@return integer
function replaceSlot(slot, recordId, ancestorIdentity)
  local entry = 0
  local displacedEntry = 0
  local isReplacing = getRecordLineCount(slot) > 0 and getCodeIdentity(slot) ~= getCodeIdentity(recordId)
  if slot > 0 and getCodeIdentity(slot) ~= ancestorIdentity then
    continuationCounts[recordOwnerId] = 0
    if isReplacing then
      entry = allocateEntry()
      displacedEntry = entry
      setRecordNumber(slot, DISPLACED_ENTRY, entry)
    end
  elseif isReplacing then
    entry = getContinuationEntry()
  end
  -- The slot is written last, so that a crash in between loses no code.
  copyRecord(slot, getEntryRecord(entry))
  writeIndex()
  copyRecord(recordId, slot)
  return displacedEntry
end

--- Shows `messageId` with two numbers, or OTHER_REVISION if no file was written.
---@param messageId integer
---@param firstNumber integer
---@param secondNumber integer
function showFileResult(messageId, firstNumber, secondNumber)
  if not canWriteRecords then
    messageId = OTHER_REVISION
  end
  showNumberedMessage(recordOwnerId, messageId, firstNumber, secondNumber)
end

--- Shows the history entry of the code that was in `slot`, unless `entry` is 0.
---@param slot integer
---@param entry integer
function showDisplacedEntry(slot, entry)
  showNumberedMessage(recordOwnerId, DISPLACED * boolToInt(entry > 0 and canWriteRecords), slot, entry)
end

--- Asks the player to name the slot for a save, and suggests a free one.
function showSlotRequest()
  readSlots()
  local slot = findSlot(MISSING_LINE)
  local messageId = NAME_A_SLOT
  if slot == 0 then
    slot = SLOT_COUNT
    messageId = NAME_A_USED_SLOT
  end
  showNumberedMessage(recordOwnerId, messageId, slot, 0)
end

--- Writes NEW_CODE_RECORD to the slot that `chooseSlot` returns, or to the history if there is none.
---@param requestedSlot integer
---@param ancestorIdentity string
function storeNewCodeInSlot(requestedSlot, ancestorIdentity)
  beginFileChange()
  local slot = chooseSlot(requestedSlot, NEW_CODE_RECORD, ancestorIdentity)
  local messageId = SAVED_FILE
  local messageNumber = slot
  local entry = 0
  if slot == 0 then
    if ancestorIdentity == NO_ANCESTOR then
      continuationCounts[recordOwnerId] = 0
    end
    entry = getContinuationEntry()
    messageId = NO_FREE_SLOT
    messageNumber = entry
  end
  copyRecord(NEW_CODE_RECORD, getEntryRecord(entry))
  local displacedEntry = replaceSlot(slot, NEW_CODE_RECORD, ancestorIdentity)
  lastSlots[recordOwnerId] = slot
  showFileResult(messageId, messageNumber, 0)
  showDisplacedEntry(slot, displacedEntry)
end

--- Writes NEW_CODE_RECORD, the code of the heroes that a load is about to replace, to the history.
function storeNewCodeInHistory()
  beginFileChange()
  local entry = allocateEntry()
  copyRecord(NEW_CODE_RECORD, getEntryRecord(entry))
  writeIndex()
  showFileResult(PREVIOUS_HERO_KEPT, entry, 0)
end

--- Copies history entry `entry` to `requestedSlot`, or to a free slot if that is 0.
---@param entry integer
---@param requestedSlot integer
function restoreEntry(entry, requestedSlot)
  local recordId = getEntryRecord(entry)
  beginFileChange()
  readRecord(recordId)
  local slot = chooseSlot(requestedSlot, recordId, NO_ANCESTOR)
  local messageId = RESTORED
  local messageNumber = slot
  if getRecordLineCount(recordId) == 0 then
    slot = 0
    messageId = NO_ENTRY
    messageNumber = entry
  elseif slot == 0 then
    messageId = NO_FREE_SLOT
    messageNumber = entry
  end
  local displacedEntry = replaceSlot(slot, recordId, NO_ANCESTOR)
  showFileResult(messageId, messageNumber, 0)
  showDisplacedEntry(slot, displacedEntry)
end
