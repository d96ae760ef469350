-- Initializes the runtime, and connects the game's events to `runCommand`.
--
-- The runtime is the save system in a Warcraft III map, as Lua or compiled to JASS, the game's other script
-- language. `runCommand(action, playerId, slot, text)` saves, loads, lists or restores. A "code" is text that
-- encodes a player's progress, and a "slot" is a numbered save on the player's disk, with 0 for the default. A "sync
-- message" is a broadcast to all machines. A "GUI trigger" is logic made in the World Editor, and passes its arguments
-- in `udg_` globals. Capitalized functions are the game's.

--- A load argument of up to this many decimal digits is a slot number. No code is that short.
MAX_SLOT_DIGITS = 2
--- Larger arguments saturate at this value.
MAX_ARGUMENT = 1000000

-- The results of `parseChatCommand`.
chatArguments = newIntegerArray()
--- The number of decimal numbers after the command, or -1 if other text follows it.
chatArgumentCount = 0
chatDigitCount = 0

--- Returns whether the first word of `line` is `command`, in any letter case. If so, it parses the arguments.
---@param line string
---@param command string
---@return boolean
function parseChatCommand(line, command)
  if not startsWithCommand(line, command) then
    return false
  end
  codePointCount = 0
  appendCodePoints(line)
  chatArgumentCount = 0
  chatDigitCount = 0
  for index = #command, codePointCount - 1 do
    local digit = toHalfWidth(codePoints[index]) - ASCII_ZERO
    if isInRange(digit, 0, 9) and chatArgumentCount >= 0 then
      if isBlank(codePoints[index - 1]) then
        chatArgumentCount = chatArgumentCount + 1
        chatArguments[chatArgumentCount] = 0
      end
      chatArguments[chatArgumentCount] = getMinimum(10 * chatArguments[chatArgumentCount] + digit, MAX_ARGUMENT)
      chatDigitCount = chatDigitCount + 1
    elseif not isBlank(codePoints[index]) then
      chatArgumentCount = -1
    end
  end
  return codePointCount == #command or isBlank(codePoints[#command])
end

--- Returns the slot in argument `number`, from 1, which must be the last; 0 if the line ends before it; or -1, which
--- is reported as BAD_SLOT.
---@param number integer
---@return integer
function getSlotArgument(number)
  if chatArgumentCount == number - 1 then
    return 0
  elseif chatArgumentCount == number and chatArguments[number] > 0 then
    return chatArguments[number]
  end
  return -1
end

--- Runs the command in a chat message, if it has one. The list and restore commands are ignored if they have other
--- arguments than their own, because they are then probably meant for the map.
function handleChatMessage()
  local line = GetEventPlayerChatString()
  local playerId = GetPlayerId(GetTriggerPlayer())
  if isCommandRunning then
    return
  elseif parseChatCommand(line, SAVE_COMMAND) then
    runCommand(ACTION_SAVE, playerId, getSlotArgument(1), "")
  elseif parseChatCommand(line, LOAD_COMMAND) then
    if chatArgumentCount < 0 or chatDigitCount > MAX_SLOT_DIGITS then
      runCommand(ACTION_LOAD, playerId, 0, line)
    else
      runCommand(ACTION_LOAD, playerId, getSlotArgument(1), "")
    end
  elseif parseChatCommand(line, LIST_COMMAND) and chatArgumentCount == 0 then
    runCommand(ACTION_LIST, playerId, 0, "")
  elseif parseChatCommand(line, RESTORE_COMMAND) then
    if chatArgumentCount == 0 then
      runCommand(ACTION_RESTORE, playerId, 0, "")
    elseif chatArgumentCount > 0 then
      runCommand(ACTION_RESTORE, playerId, getSlotArgument(2), I2S(chatArguments[1]))
    end
  end
end

function handleSyncMessage()
  runCommand(ACTION_RECEIVE, GetPlayerId(GetTriggerPlayer()), 0, BlzGetTriggerSyncData())
end

function handleGuiSave()
  runCommand(ACTION_SAVE, GetPlayerId(udg_SavestonePlayer), udg_SavestoneSlot, "")
end

function handleGuiLoad()
  runCommand(ACTION_LOAD, GetPlayerId(udg_SavestonePlayer), udg_SavestoneSlot, udg_SavestoneCode)
end

--- Records the type of a hero that starts to cast a spell, which may be a morph.
function handleSpell()
  if IsUnitType(GetTriggerUnit(), UNIT_TYPE_HERO) then
    recordBaseType(GetTriggerUnit())
  end
end

--- Announces the revision of each player's files, and starts the loads that were requested during initialization.
function handleGameStart()
  hasGameStarted = true
  for playerId = 0, MAX_PLAYERS - 1 do
    if isHumanPlayer(playerId) then
      beginOperation(playerNames[playerId])
      selectRecordOwner(playerId)
      announceRevision()
      for binding = GOLD, LUMBER do
        initialResources[2 * playerId + binding - GOLD] = GetPlayerState(Player(playerId), getResourceState(binding))
      end
      if deferredLoadSlots[playerId] > 0 then
        runCommand(ACTION_LOAD, playerId, deferredLoadSlots[playerId], "")
      end
    end
  end
end

--- Fills the schema and the lookup tables. It creates no game object, so Lua may call it while the script loads.
function setUpTables()
  loadSchema()
  setUpByteStrings()
  setUpHash()
  setUpChecksum()
  setUpRecords()
end

--- Records the players and creates the triggers. It must run during map initialization.
function setUpTriggers()
  local chatTrigger = CreateTrigger()
  local syncTrigger = CreateTrigger()
  local spellTrigger = CreateTrigger()
  local startTrigger = CreateTrigger()
  for playerId = 0, MAX_PLAYERS - 1 do
    playerNames[playerId] = GetPlayerName(Player(playerId))
    humanPlayerCount = humanPlayerCount + boolToInt(isHumanPlayer(playerId))
    TriggerRegisterPlayerChatEvent(chatTrigger, Player(playerId), "", false)
    BlzTriggerRegisterPlayerSyncEvent(syncTrigger, Player(playerId), NAMESPACE, false)
    if isBound(HERO_TYPE) then
      TriggerRegisterPlayerUnitEvent(spellTrigger, Player(playerId), EVENT_PLAYER_UNIT_SPELL_CHANNEL, nil)
    end
  end
  TriggerRegisterTimerEvent(startTrigger, 0.0, false)
  TriggerAddAction(chatTrigger, handleChatMessage)
  TriggerAddAction(syncTrigger, handleSyncMessage)
  TriggerAddAction(spellTrigger, handleSpell)
  TriggerAddAction(startTrigger, handleGameStart)
  if HAS_GUI then
    udg_SavestoneSave = CreateTrigger()
    udg_SavestoneLoad = CreateTrigger()
    TriggerAddAction(udg_SavestoneSave, handleGuiSave)
    TriggerAddAction(udg_SavestoneLoad, handleGuiLoad)
  end
end

--- The entry point of a JASS script. The compiler emits only the functions that are reachable from it.
function setUpRuntime()
  setUpTables()
  setUpTriggers()
end
