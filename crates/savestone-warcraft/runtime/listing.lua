-- Implements `-list`, which shows a player's slots, and `-restore` without a number, which shows the history.
--
-- A "slot" is a numbered save on the player's disk, and the "history" has the replaced codes as numbered entries. Each
-- record is sent to all machines (see `transfer.lua`), and described when it arrives. `stats` and `hasStat` are the
-- buffers of `heroes.lua`, which have the Warcraft III properties of each hero in a code.

LISTED_ENTRY_COUNT = 9
MAX_DESCRIBED_HEROES = 4

--- Sends each slot of the record owner, followed by the code that it displaced.
function listSlots()
  local usedCount = 0
  for slot = 1, SLOT_COUNT do
    sendRecord(TRANSFER_TO_LIST_SLOT, slot, slot)
    local entry = getRecordNumber(slot, DISPLACED_ENTRY)
    sendRecord(TRANSFER_TO_LIST_DISPLACED, entry, getEntryRecord(entry))
    usedCount = usedCount + boolToInt(getRecordLineCount(slot) > 0)
  end
  showMessage(recordOwnerId, NO_SAVES * boolToInt(usedCount == 0))
end

--- Sends the newest history entries of the record owner.
function listEntries()
  readRecord(INDEX_RECORD)
  local newestEntry = getRecordNumber(INDEX_RECORD, NEWEST_ENTRY)
  for age = 0, LISTED_ENTRY_COUNT - 1 do
    sendRecord(TRANSFER_TO_LIST_ENTRY, newestEntry - age, getEntryRecord(newestEntry - age))
  end
  showMessage(recordOwnerId, NO_HISTORY * boolToInt(newestEntry == 0))
end

--- Describes a hero in the buffers. `level` is used if the code has none, and is 0 if it is unknown.
---@param heroIndex integer
---@param level integer
---@return string
function describeHero(heroIndex, level)
  local statsOffset = heroIndex * STATS_PER_HERO
  local name = formatMessage(UNNAMED_SAVE)
  if hasStat[statsOffset + HERO_TYPE] == 1 then
    name = GetObjectName(stats[statsOffset + HERO_TYPE])
  end
  if hasStat[statsOffset + HERO_LEVEL] == 1 then
    level = stats[statsOffset + HERO_LEVEL]
  end
  firstMessageArgument = name
  if level > 0 then
    secondMessageArgument = I2S(level)
    return formatMessage(HERO_WITH_LEVEL)
  elseif hasStat[statsOffset + EXPERIENCE] == 1 then
    secondMessageArgument = I2S(stats[statsOffset + EXPERIENCE])
    return formatMessage(HERO_WITH_EXPERIENCE)
  end
  return name
end

--- Shows the record that has just been received for `purpose`: its heroes, or why it cannot be loaded.
---@param playerId integer
---@param purpose integer
function showReceivedRecord(playerId, purpose)
  local value = decodeReceivedRecord(playerId)
  local description = formatMessage(UNNAMED_SAVE)
  if errorCode == ALTERED_FILE then
    description = formatMessage(DAMAGED_SAVE)
  elseif errorCode > 0 then
    description = formatMessage(errorCode)
  else
    fillBuffers(value, decodedVersion)
    for heroIndex = 0, getMinimum(loadedHeroCount, MAX_DESCRIBED_HEROES) - 1 do
      if heroIndex == 0 then
        description = describeHero(0, transferLevels[playerId])
      else
        description = description .. "; " .. describeHero(heroIndex, 0)
      end
    end
  end
  errorCode = 0
  firstMessageArgument = I2S(transferNumbers[playerId])
  secondMessageArgument = description
  showMessage(playerId, LISTED_SLOT + purpose - TRANSFER_TO_LIST_SLOT)
end
