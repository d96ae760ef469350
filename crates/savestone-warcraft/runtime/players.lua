-- The state that the save system keeps for each player during a game. It is equal on all machines.
--
-- A "code" is the text that encodes a player's progress in a Warcraft III map, and its "fingerprint" is a 32-bit hash
-- of it. The "ancestor" of a save is the code that the player last loaded or saved, provided that the heroes of that
-- code are still the player's. A plain `-save` replaces a slot (a numbered save on disk) only if it has the ancestor.

MAX_PLAYERS = 24
--- The number of indexes that `ancestorHeroes` reserves for each player. It is the maximum length of a list.
MAX_ANCESTOR_HEROES = 10000
--- Differs from the `getCodeIdentity` of every record.
NO_ANCESTOR = "?"

--- By player id: the name at the start of the game. Scripts can change a player's name later.
playerNames = newStringArray()
--- The number of human players at the start of the game.
humanPlayerCount = 0
--- Indexed by twice the player id, plus 1 for lumber: the amount at the start of the game.
initialResources = newIntegerArray()
--- By player id: 1 if the player has loaded a code in this game.
hasLoaded = newIntegerArray()
--- By player id: 1 after an incomplete load, until the player saves to a named slot.
isSlotRequired = newIntegerArray()
--- By fingerprint: 1 if the code was made in this game.
wasMadeInThisGame = newIntegerArray()
--- The fingerprint of the last code that was made in this game.
lastFingerprint = 0

--- By player id: the `getCodeIdentity` of the last code that was loaded or saved, or "".
ancestorIdentities = newStringArray()
--- Indexed by `playerId * MAX_ANCESTOR_HEROES + heroIndex`: the units that this code describes.
ancestorHeroes = newUnitArray()
ancestorHeroCounts = newIntegerArray()

--- Returns whether a person is playing as `playerId`.
---@param playerId integer
---@return boolean
function isHumanPlayer(playerId)
  return GetPlayerController(Player(playerId)) == MAP_CONTROL_USER
    and GetPlayerSlotState(Player(playerId)) == PLAYER_SLOT_STATE_PLAYING
end

--- Clears the error and the notices, frees the heap and sets the current player name.
---@param name string
function beginOperation(name)
  errorCode = 0
  noticeCount = 0
  heapEnd = 1
  setCurrentName(name)
end

--- Records that the code with `identity` describes the units in `heroes`.
---@param playerId integer
---@param identity string
function setAncestor(playerId, identity)
  ancestorIdentities[playerId] = identity
  ancestorHeroCounts[playerId] = getMinimum(heroCount, MAX_ANCESTOR_HEROES)
  for heroIndex = 0, ancestorHeroCounts[playerId] - 1 do
    ancestorHeroes[playerId * MAX_ANCESTOR_HEROES + heroIndex] = heroes[heroIndex]
  end
end

--- Returns the identity of the ancestor of a save of the units in `heroes`, or NO_ANCESTOR.
---@param playerId integer
---@return string
function getAncestorIdentity(playerId)
  local remainingCount = 0
  for ancestorIndex = 0, ancestorHeroCounts[playerId] - 1 do
    for heroIndex = 0, heroCount - 1 do
      if heroes[heroIndex] == ancestorHeroes[playerId * MAX_ANCESTOR_HEROES + ancestorIndex] then
        remainingCount = remainingCount + 1
      end
    end
  end
  if #ancestorIdentities[playerId] == 0 or remainingCount < ancestorHeroCounts[playerId] then
    return NO_ANCESTOR
  end
  return ancestorIdentities[playerId]
end
