// Generates the sample saves: one small world, before and after some play.
//
// The values are in the exact JSON of `savestone dump --exact`, in which a key such as `$u16` gives a type.

import { packJson } from "savestone/saves";

const MONSTER_KINDS = ["Skeleton", "Bat", "Slime", "Ghost"];
const MONSTER_COUNT = 600;
const FIRST_MONSTER_ID = 1000;
const DOOR_ID = 501;

function createTable(rows: [id: number, row: unknown][]) {
  return { migrations: [], objects: { $map: rows } };
}

function createLevel(tables: Record<string, unknown>) {
  return { is_open: false, tables, placed: { $map: [] } };
}

function createMonsters(isLater: boolean): [number, unknown][] {
  const monsters = Array.from({ length: MONSTER_COUNT }, (_, index): [number, unknown] => [
    FIRST_MONSTER_ID + index,
    {
      kind: { $variant: MONSTER_KINDS[index % MONSTER_KINDS.length] },
      health: { $u16: isLater && index % 50 === 3 ? 12 : 40 + (index % 7) * 10 },
      position: {
        $tuple: [Math.sin(index), Math.cos(index * 3)].map((unit) => ({
          $f32: Math.round(unit * 9000) / 100,
        })),
      },
      guards: index % 100 === 0 ? { $some: DOOR_ID } : null,
    },
  ]);
  return isLater ? monsters.slice(3) : monsters;
}

function createHero(isLater: boolean) {
  const createItem = (name: string, charges: number) => ({ $some: { name, charges: { $u8: charges } } });
  return {
    name: "Wren",
    level: { $u8: isLater ? 8 : 7 },
    gold: { $u32: isLater ? 950 : 120 },
    bag: {
      $tuple: [
        createItem("Healing salve", isLater ? 1 : 3),
        isLater ? createItem("Crypt key", 1) : null,
        null,
      ],
    },
  };
}

export function createSampleSave(isLater: boolean): Promise<Uint8Array<ArrayBuffer>> {
  const villagers = ["baker", "smith", "guard"].map((trade, index): [number, unknown] => [
    101 + index,
    { trade, has_met_hero: index === 0 || isLater },
  ]);
  const world = {
    current: { $some: "crypt" },
    is_alone: false,
    globals: { hero: createTable([[0, createHero(isLater)]]) },
    levels: {
      village: createLevel({ villagers: createTable(villagers) }),
      crypt: createLevel({
        monsters: createTable(createMonsters(isLater)),
        doors: createTable([[DOOR_ID, { is_open: isLater, key: "Crypt key" }]]),
        levers: createTable([[DOOR_ID + 1, { is_pulled: isLater, opens: DOOR_ID }]]),
      }),
    },
  };
  const metadata = {
    title: isLater ? "Beyond the crypt door" : "At the crypt door",
    level: { $some: "crypt" },
    game_version: { $some: "1.2.0" },
    play_time: { secs: isLater ? 9300 : 7800, nanos: 0 },
  };
  // A second `$` marks the name of a field, as opposed to a type.
  return packJson(JSON.stringify({ $savestone: { $$metadata: metadata, $$world: world } }));
}
