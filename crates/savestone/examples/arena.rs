//! A small simulation of walls, shots and moving platforms. Each run resumes from the save of the previous
//! one.
//!
//! The whole `Game` is saved under the name `arena`, in the user's data directory. If that file is damaged or
//! missing, `recover` restores the newest intact earlier save.

use savestone::{Error, Saves};
use serde::{Deserialize, Serialize};

const WIDTH: usize = 64;
const HEIGHT: usize = 14;
const TICKS_PER_RUN: u32 = 120;

#[derive(Serialize, Deserialize, PartialEq)]
struct Game {
    tick: u32,
    /// The state of the random number generator. It is saved, so that a loaded game does not diverge.
    seed: u64,
    walls: Vec<Wall>,
    shots: Vec<Shot>,
    platforms: Vec<Platform>,
}

#[derive(Serialize, Deserialize, PartialEq)]
struct Wall {
    cell: [usize; 2],
    health: u8,
}

#[derive(Serialize, Deserialize, PartialEq)]
struct Shot {
    position: [f32; 2],
    velocity: [f32; 2],
}

#[derive(Serialize, Deserialize, PartialEq)]
struct Platform {
    column: usize,
    height: f32,
    speed: f32,
}

impl Game {
    fn new() -> Self {
        let wall = |index: usize| Wall { cell: [44 + index % 4 * 5, index / 4], health: 3 };
        let platform = |index: usize| Platform {
            column: 14 + 10 * index,
            height: 0.0,
            speed: 0.1 + 0.07 * index as f32,
        };
        Self {
            tick: 0,
            seed: 7,
            walls: (0..44).map(wall).collect(),
            shots: Vec::new(),
            platforms: (0..3).map(platform).collect(),
        }
    }

    fn run_tick(&mut self) {
        self.tick += 1;
        if self.tick.is_multiple_of(6) {
            let mut rng = fastrand::Rng::with_seed(self.seed);
            self.shots.push(Shot {
                position: [0.0, 1.0],
                velocity: [0.6 + rng.f32() * 0.4, 0.2 + rng.f32() * 0.3],
            });
            self.seed = rng.get_seed();
        }
        for platform in &mut self.platforms {
            if !(0.0..HEIGHT as f32).contains(&(platform.height + platform.speed)) {
                platform.speed = -platform.speed;
            }
            platform.height += platform.speed;
        }
        self.shots.retain_mut(|Shot { position, velocity }| {
            velocity[1] -= 0.01;
            *position = [position[0] + velocity[0], position[1] + velocity[1]];
            let [x, y] = position.map(|coordinate| coordinate as usize);
            if self
                .platforms
                .iter()
                .any(|platform| platform.column.abs_diff(x) <= 1 && platform.height as usize == y)
            {
                velocity[1] = velocity[1].abs();
            }
            if let Some(wall) = self.walls.iter_mut().find(|wall| wall.cell == [x, y] && wall.health > 0) {
                wall.health -= 1;
                return false;
            }
            position[1] >= 0.0 && x < WIDTH
        });
        self.walls.retain(|wall| wall.health > 0);
    }

    fn print_frame(&self) {
        let walls = self
            .walls
            .iter()
            .map(|wall| (wall.cell, ['.', ':', '#'][usize::from(wall.health.clamp(1, 3)) - 1]));
        let platforms = self.platforms.iter().flat_map(|platform| {
            (0..3).map(|part| ([platform.column + part - 1, platform.height as usize], '='))
        });
        let shots = self.shots.iter().map(|shot| (shot.position.map(|coordinate| coordinate as usize), 'o'));
        let glyphs: Vec<_> = shots.chain(platforms).chain(walls).collect();
        for y in (0..HEIGHT).rev() {
            let glyph = |x| glyphs.iter().find(|(cell, _)| *cell == [x, y]).map_or(' ', |&(_, glyph)| glyph);
            println!("|{}|", (0..WIDTH).map(glyph).collect::<String>());
        }
    }
}

fn main() -> savestone::Result<()> {
    let saves = Saves::for_game("Savestone arena")?;
    let mut game = match saves.load_or_else("arena", Game::new) {
        Err(error @ (Error::Damaged { .. } | Error::NotFound { .. })) => {
            println!("{error}");
            saves.recover("arena")?.value
        }
        loaded => loaded?,
    };
    println!("Starting at tick {}, with {} shots in the air.", game.tick, game.shots.len());
    for _ in 0..TICKS_PER_RUN {
        game.run_tick();
    }
    game.print_frame();
    saves.save("arena", &game)?;
    println!(
        "Saved tick {}, with {} shots in the air, in {}. Run it again.",
        game.tick,
        game.shots.len(),
        saves.location()
    );
    Ok(())
}

#[test]
fn loaded_game_continues_identically_to_an_unsaved_one() {
    let mut loaded = Game::new();
    let mut unsaved = Game::new();
    for _ in 0..5 {
        loaded = savestone::from_bytes(&savestone::to_bytes(&loaded).unwrap()).unwrap();
        for _ in 0..TICKS_PER_RUN {
            loaded.run_tick();
            unsaved.run_tick();
        }
    }
    assert!(loaded == unsaved && !loaded.shots.is_empty() && loaded.walls != Game::new().walls);
}
