---@meta
-- Declares the game's types, natives and `udg_` variables that the runtime uses.
--
-- This file is not part of a script. The linters read it, and so does the JASS compiler, which takes the type of
-- each name from its annotation and rejects a call to any native that is not declared here.
--
-- The game is Warcraft III, and the runtime is the save system in this directory, which is also compiled to
-- JASS, the game's other script language. A "native" is a built-in function of the game. A `udg_` variable is
-- a global that the map maker creates in the World Editor; `src/variables.rs` gives the purpose of each.
-- Every `nil` below is a placeholder.

---@class player
---@class unit
---@class item
---@class group
---@class trigger
---@class unittype
---@class playerstate
---@class mapcontrol
---@class playerslotstate
---@class playerunitevent

---@type unittype
UNIT_TYPE_HERO = nil
---@type mapcontrol
MAP_CONTROL_USER = nil
---@type playerslotstate
PLAYER_SLOT_STATE_PLAYING = nil
---@type playerunitevent
EVENT_PLAYER_UNIT_SPELL_CHANNEL = nil
---@type player
udg_SavestonePlayer = nil
---@type integer
udg_SavestoneSlot = nil
---@type string
udg_SavestoneCode = nil
---@type string
udg_SavestoneVeto = nil
---@type unit[]
udg_SavestoneHeroes = nil
---@type trigger
udg_SavestoneSave = nil
---@type trigger
udg_SavestoneLoad = nil
---@type trigger
udg_SavestoneOnSave = nil
---@type trigger
udg_SavestoneOnCheck = nil
---@type trigger
udg_SavestoneOnLoad = nil
---@type trigger
udg_SavestoneOnUnknownCode = nil

---@type fun(number: integer): player
Player = nil
---@type fun(player: player): integer
GetPlayerId = nil
---@type fun(player: player): string
GetPlayerName = nil
---@type fun(player: player): mapcontrol
GetPlayerController = nil
---@type fun(player: player): playerslotstate
GetPlayerSlotState = nil
---@type fun(): player
GetLocalPlayer = nil
---@type fun(): player
GetTriggerPlayer = nil
---@type fun(): unit
GetTriggerUnit = nil
---@type fun(): string
GetEventPlayerChatString = nil
---@type fun(player: player): integer
GetPlayerStartLocation = nil
---@type fun(location: integer): number
GetStartLocationX = nil
---@type fun(location: integer): number
GetStartLocationY = nil
---@type fun(number: integer): playerstate
ConvertPlayerState = nil
---@type fun(player: player, state: playerstate): integer
GetPlayerState = nil
---@type fun(player: player, state: playerstate, value: integer)
SetPlayerState = nil
---@type fun(player: player, x: number, y: number, seconds: number, text: string)
DisplayTimedTextToPlayer = nil
---@type fun(): trigger
CreateTrigger = nil
---@type fun(trigger: trigger, action: function)
TriggerAddAction = nil
---@type fun(trigger: trigger)
TriggerExecute = nil
---@type fun(trigger: trigger, player: player, text: string, isExact: boolean)
TriggerRegisterPlayerChatEvent = nil
---@type fun(trigger: trigger, player: player, event: playerunitevent, filter: nil)
TriggerRegisterPlayerUnitEvent = nil
---@type fun(trigger: trigger, seconds: number, isPeriodic: boolean)
TriggerRegisterTimerEvent = nil
---@type fun(trigger: trigger, player: player, prefix: string, fromServer: boolean)
BlzTriggerRegisterPlayerSyncEvent = nil
---@type fun(prefix: string, data: string)
BlzSendSyncData = nil
---@type fun(): string
BlzGetTriggerSyncData = nil
---@type fun(text: string, from: integer, to: integer): string
SubString = nil
---@type fun(text: string, isUpper: boolean): string
StringCase = nil
---@type fun(number: integer): string
I2S = nil
---@type fun(text: string): integer
S2I = nil
---@type fun(number: integer): number
I2R = nil
---@type fun(number: number): integer
R2I = nil
---@type fun(id: integer): string
GetObjectName = nil
---@type fun(): group
CreateGroup = nil
---@type fun(group: group)
DestroyGroup = nil
---@type fun(group: group, player: player, filter: nil)
GroupEnumUnitsOfPlayer = nil
---@type fun(group: group): integer
BlzGroupGetSize = nil
---@type fun(group: group, index: integer): unit
BlzGroupUnitAt = nil
---@type fun(player: player, id: integer, x: number, y: number, facing: number): unit
CreateUnit = nil
---@type fun(unit: unit)
RemoveUnit = nil
---@type fun(unit: unit, kind: unittype): boolean
IsUnitType = nil
---@type fun(unit: unit): boolean
IsUnitIllusion = nil
---@type fun(unit: unit): integer
GetUnitTypeId = nil
---@type fun(unit: unit): number
GetUnitX = nil
---@type fun(unit: unit): number
GetUnitY = nil
---@type fun(unit: unit): number
GetWidgetLife = nil
---@type fun(hero: unit): integer
GetHeroLevel = nil
---@type fun(hero: unit, level: integer, showsEffect: boolean)
SetHeroLevel = nil
---@type fun(hero: unit, levels: integer)
UnitStripHeroLevel = nil
---@type fun(hero: unit): integer
GetHeroXP = nil
---@type fun(hero: unit, experience: integer, showsEffect: boolean)
SetHeroXP = nil
---@type fun(hero: unit, withBonuses: boolean): integer
GetHeroStr = nil
---@type fun(hero: unit, withBonuses: boolean): integer
GetHeroAgi = nil
---@type fun(hero: unit, withBonuses: boolean): integer
GetHeroInt = nil
---@type fun(hero: unit, value: integer, isPermanent: boolean)
SetHeroStr = nil
---@type fun(hero: unit, value: integer, isPermanent: boolean)
SetHeroAgi = nil
---@type fun(hero: unit, value: integer, isPermanent: boolean)
SetHeroInt = nil
---@type fun(hero: unit, ability: integer)
SelectHeroSkill = nil
---@type fun(unit: unit, ability: integer)
UnitAddAbility = nil
---@type fun(unit: unit, isPermanent: boolean, ability: integer)
UnitMakeAbilityPermanent = nil
---@type fun(unit: unit, ability: integer): integer
GetUnitAbilityLevel = nil
---@type fun(unit: unit, ability: integer, level: integer)
SetUnitAbilityLevel = nil
---@type fun(unit: unit, slot: integer): item
UnitItemInSlot = nil
---@type fun(unit: unit, id: integer, slot: integer): boolean
UnitAddItemToSlotById = nil
---@type fun(item: item)
RemoveItem = nil
---@type fun(item: item): integer
GetItemTypeId = nil
---@type fun(item: item): integer
GetItemCharges = nil
---@type fun(item: item, charges: integer)
SetItemCharges = nil
---@type fun()
PreloadGenClear = nil
---@type fun()
PreloadGenStart = nil
---@type fun(text: string)
Preload = nil
---@type fun(file: string)
PreloadGenEnd = nil
---@type fun(file: string)
Preloader = nil
---@type fun(ability: integer, level: integer): string
BlzGetAbilityTooltip = nil
---@type fun(ability: integer, text: string, level: integer)
BlzSetAbilityTooltip = nil
---@type fun()
InitBlizzard = nil
