-- The buffers through which bound fields pass between the game and a value, and the search for a player's heroes.
--
-- `capture.lua` copies the game state into the buffers and builds a value from them. `restore.lua` does the
-- reverse. An "entry" is an item with its charges, or an ability with its level.
--
-- A "value" is the content of a save code, with the fields that a schema declares. A field is "bound" if the
-- schema ties it to a Warcraft III property; its "binding" is that property's constant, from HERO_TYPE to
-- LUMBER. `data[BOUND_TYPES + binding]` is the address of that field's type descriptor in `data`, the
-- compiled schema, or 0. A "raw code" is the game's id of an object type, and a "catalog" lists the types
-- that a field allows.

--- The number of `stats` indexes reserved for each hero. It exceeds the largest binding.
STATS_PER_HERO = 16
--- The number of `entryIds` indexes reserved for each list of items or abilities.
MAX_LIST_ENTRIES = 1000
INVENTORY_SIZE = 6
--- The argument of `ConvertPlayerState` for gold. That for lumber is the next.
GOLD_PLAYER_STATE = 1

--- The heroes of the current player, indexed from 0.
heroes = newUnitArray()
heroCount = 0
--- Indexed by `heroIndex * STATS_PER_HERO + binding`. GOLD and LUMBER are stored with hero index 0.
stats = newIntegerArray()
--- Indexed by `getListOffset` plus the entry's index: its raw code, or 0 for an empty slot.
entryIds = newIntegerArray()
--- Indexed like `entryIds`: the charges or the level, or -1 if a loaded value has none.
entryAmounts = newIntegerArray()
--- Indexed by `getListOffset`: the number of entries in the list.
entryCounts = newIntegerArray()

--- Returns whether a field of the schema has `binding`.
---@param binding integer
---@return boolean
function isBound(binding)
  return data[BOUND_TYPES + binding] > 0
end

--- Returns whether a field is bound to a property of a hero, of its items or of its abilities.
---@return boolean
function hasHeroBindings()
  for binding = HERO_TYPE, ABILITY_LEVEL do
    if isBound(binding) then
      return true
    end
  end
  return false
end

--- Returns the offset of a hero's list in the entry arrays. `role` is ROLE_ITEMS or ROLE_ABILITIES.
---@param heroIndex integer
---@param role integer
---@return integer
function getListOffset(heroIndex, role)
  return (2 * heroIndex + role - ROLE_ITEMS) * MAX_LIST_ENTRIES
end

--- Appends an entry to the list at `listOffset`.
---@param listOffset integer
---@param rawCode integer
---@param amount integer
function appendEntry(listOffset, rawCode, amount)
  entryIds[listOffset + entryCounts[listOffset]] = rawCode
  entryAmounts[listOffset + entryCounts[listOffset]] = amount
  entryCounts[listOffset] = entryCounts[listOffset] + 1
end

--- Returns a property of `hero`. `binding` is from HERO_LEVEL to INTELLIGENCE. Attributes are without bonuses.
---@param hero unit
---@param binding integer
---@return integer
function getHeroStat(hero, binding)
  if binding == HERO_LEVEL then
    return GetHeroLevel(hero)
  elseif binding == EXPERIENCE then
    return GetHeroXP(hero)
  elseif binding == STRENGTH then
    return GetHeroStr(hero, false)
  elseif binding == AGILITY then
    return GetHeroAgi(hero, false)
  end
  return GetHeroInt(hero, false)
end

--- Returns the game's player state for `binding`, which is GOLD or LUMBER.
---@param binding integer
---@return playerstate
function getResourceState(binding)
  return ConvertPlayerState(GOLD_PLAYER_STATE + binding - GOLD)
end

--- Fills `heroes` with the heroes that the player owns, dead or alive, except illusions. With ONLY_LISTED_HEROES, it
--- also omits those whose type is not in the catalog.
---@param playerId integer
function findHeroes(playerId)
  local ownedUnits = CreateGroup()
  GroupEnumUnitsOfPlayer(ownedUnits, Player(playerId), nil)
  heroCount = 0
  for index = 0, BlzGroupGetSize(ownedUnits) - 1 do
    local unit = BlzGroupUnitAt(ownedUnits, index)
    local isHero = IsUnitType(unit, UNIT_TYPE_HERO) and not IsUnitIllusion(unit)
    if ONLY_LISTED_HEROES then
      isHero = isHero and isListedHeroType(getBaseType(unit))
    end
    if isHero then
      heroes[heroCount] = unit
      heroCount = heroCount + 1
    end
  end
  DestroyGroup(ownedUnits)
end
