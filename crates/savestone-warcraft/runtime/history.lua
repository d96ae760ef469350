-- The history of a player's replaced codes, and the revision that protects the player's files from a replay.
--
-- The history is a sequence of numbered entries, each a record of `records.lua`, whose rules against a desync apply
-- here too. The index record has the number of the newest entry and the revision, which each change to the
-- player's files increases. The step depends on the last code, so that two computers rarely have the same revision.
--
-- When a Warcraft III game starts, each machine announces its revision in a "sync message", the game's broadcast. A
-- replay repeats the recorded announcement and the player's commands, but reads today's files. Their revision is then
-- not one that the replayed game can have written, so nothing is written.

-- The numbers of INDEX_RECORD.
REVISION = 0
NEWEST_ENTRY = 1
--- After this entry, numbering restarts at 1. It keeps the indexes of `recordLines` within 32 bits.
MAX_ENTRY = 99999
--- A bit mask. With steps of this size, the revision fits 32 bits for over 100,000 changes.
MAX_REVISION_STEP = 0x3fff
--- Starts the sync message that announces a revision.
REVISION_PREFIX = "#"

--- By player id: the announced revision plus 1, or 0 until the announcement arrives. Equal on all machines.
announcedRevisions = newIntegerArray()
--- By player id: the sum of the steps of `beginFileChange`. Equal on all machines.
revisionIncreases = newIntegerArray()
--- By player id: 1 if the files have been changed by another game.
hasOtherRevision = newIntegerArray()

--- Sends the revision that the files of the record owner had when the game started.
function announceRevision()
  readRecord(INDEX_RECORD)
  if isOwnerLocal then
    local initialRevision = getRecordNumber(INDEX_RECORD, REVISION) - revisionIncreases[recordOwnerId]
    BlzSendSyncData(NAMESPACE, REVISION_PREFIX .. I2S(initialRevision))
  end
end

--- Sets `canWriteRecords`, and increases the revision. `writeIndex` must follow.
function beginFileChange()
  local initialRevision = announcedRevisions[recordOwnerId] - 1
  local step = 1 + (lastFingerprint & MAX_REVISION_STEP)
  readRecord(INDEX_RECORD)
  if isOwnerLocal and initialRevision >= 0 then
    -- The cache is bypassed, because it is out of date in a game that was resumed from the game's own save.
    runRecordFile(INDEX_RECORD, 0)
    local revision = S2I(fileTooltips[LINES_PER_FILE + REVISION])
    if not isInRange(revision, initialRevision, initialRevision + revisionIncreases[recordOwnerId]) then
      hasOtherRevision[recordOwnerId] = 1
    end
  end
  canWriteRecords = isOwnerLocal and hasOtherRevision[recordOwnerId] == 0
  revisionIncreases[recordOwnerId] = revisionIncreases[recordOwnerId] + step
  setRecordNumber(INDEX_RECORD, REVISION, getRecordNumber(INDEX_RECORD, REVISION) + step)
end

function writeIndex()
  setLastRecordLine(INDEX_RECORD, 0, "=")
  writeRecord(INDEX_RECORD)
end

--- Returns the record id of history entry `entry`, or NO_RECORD if that is not a valid number.
---@param entry integer
---@return integer
function getEntryRecord(entry)
  return (NEW_CODE_RECORD + entry) * boolToInt(isInRange(entry, 1, MAX_ENTRY))
end

--- Returns the number of a new history entry.
---@return integer
function allocateEntry()
  local entry = getRecordNumber(INDEX_RECORD, NEWEST_ENTRY) + 1
  if not isInRange(entry, 1, MAX_ENTRY) then
    entry = 1
  end
  setRecordNumber(INDEX_RECORD, NEWEST_ENTRY, entry)
  return entry
end
