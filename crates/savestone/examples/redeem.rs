//! Gift codes that pay out exactly once, even if several servers redeem them concurrently.
//!
//! A code is a short authenticated text that encodes a `Gift` by the rules in `SCHEMA`. Each gift and each
//! player has its own prefix in an S3 bucket, with one *slot* (a named save) under it. A save there is a
//! compare-and-swap: it gives `Error::Conflict` unless the slot is as that `Saves` last loaded or saved it.
//!
//! ```sh
//! export SAVESTONE_SECRET=…   # and the AWS_… variables
//! cargo run --example redeem --features s3 -- issue 17 500
//! cargo run --example redeem --features s3 -- redeem s3://bucket/game Ann CODE
//! ```

use std::collections::BTreeSet;

use savestone::store::S3Store;
use savestone::{Error, Saves};
use savestone_code::{Codec, Schema};
use serde::{Deserialize, Serialize};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const SCHEMA: &str = "name = 'gift'
tag_bits = 64
fields.serial = { range = [0, 9999999] }
fields.gold = { range = [1, 10000] }";

#[derive(Serialize, Deserialize)]
struct Gift {
    serial: u32,
    gold: u32,
}

#[derive(Default, Serialize, Deserialize)]
struct Wallet {
    gold: u32,
    /// The serial numbers of the gifts that `gold` includes.
    paid: BTreeSet<u32>,
}

fn create_codec(secret: &str) -> Result<Codec> {
    let schema = Schema::parse(SCHEMA)?.with_secrets([secret]);
    // A production server stores its lock file (the record of every released version of the schema), so that
    // old codes still decode after a schema change.
    Ok(schema.codec(&schema.release("")?.lock)?)
}

/// Claims the gift for `player`, adds it to their wallet, and returns their total gold.
///
/// Both steps are idempotent, so the call can be repeated after a failure or a crash.
async fn redeem_code(game: &S3Store, codec: &Codec, player: &str, code: &str) -> Result<u32> {
    let gift: Gift = codec.decode(code, "")?.value;

    // A new `Saves` has recorded no version of the slot, so its save succeeds only if the slot does not
    // exist.
    let claim = Saves::in_store(game.within("gifts")?.within(&gift.serial.to_string())?);
    match claim.save_async("claim", player).await {
        Err(Error::Conflict { .. }) if claim.load_async::<String>("claim").await? == player => {}
        Err(Error::Conflict { .. }) => return Err("this code has been used".into()),
        claimed => claimed?,
    }

    let saves = Saves::in_store(game.within("players")?.within(player)?);
    loop {
        let mut wallet: Wallet = saves.load_or_else_async("purse", Wallet::default).await?;
        if !wallet.paid.insert(gift.serial) {
            return Ok(wallet.gold);
        }
        wallet.gold += gift.gold;
        match saves.save_async("purse", &wallet).await {
            Ok(()) => return Ok(wallet.gold),
            // Another server saved the wallet after the load above, so load it again.
            Err(Error::Conflict { .. }) => continue,
            Err(error) => return Err(error.into()),
        }
    }
}

fn main() -> Result<()> {
    let codec = create_codec(&std::env::var("SAVESTONE_SECRET").map_err(|_| "set SAVESTONE_SECRET")?)?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["issue", serial, gold] => {
            println!("{}", codec.encode(&Gift { serial: serial.parse()?, gold: gold.parse()? }, "")?)
        }
        ["redeem", url, player, code] => {
            let runtime = tokio::runtime::Runtime::new()?;
            let store = S3Store::from_env(url)?;
            let gold = runtime.block_on(redeem_code(&store, &codec, player, code))?;
            println!("{player} has {gold} gold");
        }
        _ => {
            return Err(
                "usage: redeem issue SERIAL GOLD, or redeem redeem s3://BUCKET/PREFIX PLAYER CODE".into()
            );
        }
    }
    Ok(())
}

#[test]
fn sixteen_concurrent_attempts_by_four_players_pay_one_player_once() -> Result<()> {
    let server = local_s3::Server::start(local_s3::ServerKind::SeaweedFs);
    let codec = create_codec("the public secret of the tests")?;
    let builder = savestone::store::object_store::aws::AmazonS3Builder::new();
    let builder = server.get_client_variables().into_iter().fold(builder, |builder, (key, value)| {
        builder.with_config(key.to_lowercase().parse().unwrap(), value)
    });
    let game = S3Store::new(builder.build()?);
    let codec = std::sync::Arc::new(codec);
    let runtime = tokio::runtime::Runtime::new()?;
    let code = codec.encode(&Gift { serial: 17, gold: 500 }, "")?;
    let tasks = Vec::from_iter(["a", "b", "c", "d"].repeat(4).into_iter().map(|player| {
        let game = game.clone();
        let codec = codec.clone();
        let code = code.clone();
        runtime.spawn(async move {
            redeem_code(&game, &codec, player, &code)
                .await
                .map(|gold| (player, gold))
                .map_err(|error| error.to_string())
        })
    }));
    let timeout = std::time::Duration::from_secs(300);
    let wait_for_task = |task| runtime.block_on(async { tokio::time::timeout(timeout, task).await });
    let outcomes = Vec::from_iter(tasks.into_iter().map(|task| wait_for_task(task).unwrap().unwrap()));
    let winner = outcomes.iter().flatten().next().unwrap().0;
    let count_outcomes = |outcome| outcomes.iter().filter(|other| **other == outcome).count();
    assert_eq!(
        [count_outcomes(Ok((winner, 500))), count_outcomes(Err("this code has been used".to_owned()))],
        [4, 12],
        "{outcomes:?}"
    );
    Ok(())
}
