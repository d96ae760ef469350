//! Blocking, spawning, parallel work and Unicode normalization, on native targets and in WebAssembly.
//!
//! WebAssembly is assumed to run in a browser, which has one thread and cannot block it.

/// One of this crate's thread pools.
///
/// Rayon's global pool belongs to the game. A save there would delay the game's parallel work, and would
/// deadlock if all of that pool's threads were waiting for saves.
#[derive(Clone, Copy)]
pub(crate) enum Pool {
    /// For work that the game may be waiting for, which must not queue behind a save.
    Foreground,
    /// For encoding saves. Its threads have a lower priority than the game's.
    Saving,
}

#[cfg(not(target_family = "wasm"))]
mod native {
    use std::sync::{LazyLock, Mutex};

    use rayon::{ThreadPool, ThreadPoolBuilder};
    use thread_priority::{ThreadPriority, set_current_thread_priority};
    use unicode_normalization::UnicodeNormalization;

    use super::Pool;
    use crate::error::Result;
    use crate::sync::lock;

    /// On a scale to 99. It is the niceness 9 on Linux, and "below normal" on Windows. The lowest priority
    /// would let a game that keeps every core busy delay its saves indefinitely.
    const SAVING_PRIORITY: u8 = 25;

    /// Returns `text` in Unicode form NFC.
    pub fn compose_text(text: &str) -> String {
        text.nfc().collect()
    }

    /// Returns `text` in Unicode form NFD.
    pub fn decompose_text(text: &str) -> String {
        text.nfd().collect()
    }

    /// Blocks the calling thread until `future` completes.
    pub fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
        pollster::block_on(future)
    }

    /// Runs the future from `make_future` on a new thread, or on the calling thread if none can be started.
    pub fn spawn_future<F: Future<Output = ()>>(make_future: impl FnOnce() -> F + Clone + Send + 'static) {
        let make_fallback_future = make_future.clone();
        let thread = std::thread::Builder::new().name("savestone-saver".to_owned());
        if thread.spawn(move || pollster::block_on(make_future())).is_err() {
            pollster::block_on(make_fallback_future());
        }
    }

    fn create_pool(name: &'static str, on_thread_start: fn()) -> Option<ThreadPool> {
        let builder = ThreadPoolBuilder::new().thread_name(move |index| format!("savestone-{name}-{index}"));
        builder.start_handler(move |_| on_thread_start()).build().ok()
    }

    /// If the system refuses, the thread keeps the normal priority.
    fn lower_thread_priority() {
        let priority = SAVING_PRIORITY.try_into().expect("the priority is below 100");
        _ = set_current_thread_priority(ThreadPriority::Crossplatform(priority));
    }

    /// Runs `work` on each of `jobs`, on the calling thread and in `pool`, and returns the results in order.
    pub fn map_in_pool<Job: Send, Output: Send>(
        pool: Pool,
        jobs: Vec<Job>,
        work: impl Fn(Job) -> Output + Sync,
    ) -> Vec<Output> {
        static FOREGROUND: LazyLock<Option<ThreadPool>> = LazyLock::new(|| create_pool("foreground", || {}));
        static SAVING: LazyLock<Option<ThreadPool>> =
            LazyLock::new(|| create_pool("saving", lower_thread_priority));
        // A save's caller only waits, because its priority cannot be raised again once it has been lowered.
        let caller_takes_jobs = matches!(pool, Pool::Foreground);
        let pool = match pool {
            Pool::Foreground => &FOREGROUND,
            Pool::Saving => &SAVING,
        };
        let Some(pool) = pool.as_ref().filter(|_| jobs.len() > 1) else {
            return jobs.into_iter().map(work).collect();
        };
        let worker_count = pool.current_num_threads().min(jobs.len());
        let mut results: Vec<Option<Output>> = jobs.iter().map(|_| None).collect();
        let pending_jobs = Mutex::new(jobs.into_iter().zip(&mut results));
        let run_jobs = || {
            while let Some((job, result)) = { lock(&pending_jobs).next() } {
                *result = Some(work(job));
            }
        };
        // `par_iter` would leave the calling thread idle. Its allocator's memory is mapped already, so
        // having it take jobs shortens a stall.
        pool.in_place_scope(|scope| {
            for _ in usize::from(caller_takes_jobs)..worker_count {
                scope.spawn(|_| run_jobs());
            }
            if caller_takes_jobs {
                run_jobs();
            }
        });
        results.into_iter().flatten().collect()
    }

    /// [`map_in_pool`] in the foreground pool. Only a browser has frames to wait for.
    pub async fn map_between_frames<Job: Send, Output: Send>(
        jobs: Vec<Job>,
        work: impl Fn(Job) -> Output + Sync,
    ) -> Vec<Output> {
        map_in_pool(Pool::Foreground, jobs, work)
    }
}
#[cfg(not(target_family = "wasm"))]
pub(crate) use native::{
    block_on, compose_text, decompose_text, map_between_frames, map_in_pool, spawn_future,
};

#[cfg(target_family = "wasm")]
mod web {
    use std::cell::Cell;
    use std::task::{Context, Poll, Waker};
    use std::time::Duration;

    use wasm_bindgen_futures::JsFuture;
    use web_time::Instant;

    use crate::error::{Error, Result};

    /// After this much work, the browser gets a chance to draw a frame.
    const TIME_SLICE: Duration = Duration::from_millis(4);

    thread_local! {
        /// Set during [`block_on`], whose future must not wait for the event loop.
        static IS_BLOCKING: Cell<bool> = const { Cell::new(false) };
    }

    /// Returns `text` in Unicode form NFC. The browser's tables save a download of 120 kB.
    pub fn compose_text(text: &str) -> String {
        js_sys::JsString::from(text).normalize("NFC").into()
    }

    /// Returns `text` in Unicode form NFD.
    pub fn decompose_text(text: &str) -> String {
        js_sys::JsString::from(text).normalize("NFD").into()
    }

    /// Polls `future` once, and returns [`Error::WouldBlock`] if it is not ready. Dropping it then changes no
    /// file, because every operation of `Saves` on its storage begins with a read.
    pub fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
        let was_blocking = IS_BLOCKING.replace(true);
        let polled = std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop()));
        IS_BLOCKING.set(was_blocking);
        match polled {
            Poll::Ready(result) => result,
            Poll::Pending => Err(Error::WouldBlock),
        }
    }

    /// Runs the future from `make_future` on the event loop.
    pub fn spawn_future<F: Future<Output = ()> + 'static>(make_future: impl FnOnce() -> F) {
        wasm_bindgen_futures::spawn_local(make_future());
    }

    /// Runs `work` on each of `jobs`, on the only thread.
    pub fn map_in_pool<Job: Send, Output: Send>(
        _pool: super::Pool,
        jobs: Vec<Job>,
        work: impl Fn(Job) -> Output + Sync,
    ) -> Vec<Output> {
        jobs.into_iter().map(work).collect()
    }

    /// Runs `work` on each of `jobs`, and lets the browser draw frames in between, unless it runs in
    /// [`block_on`].
    pub async fn map_between_frames<Job: Send, Output: Send>(
        jobs: Vec<Job>,
        work: impl Fn(Job) -> Output + Sync,
    ) -> Vec<Output> {
        let mut outputs = Vec::with_capacity(jobs.len());
        let mut slice_start = Instant::now();
        for job in jobs {
            outputs.push(work(job));
            if !IS_BLOCKING.get() && slice_start.elapsed() >= TIME_SLICE {
                yield_to_event_loop().await;
                slice_start = Instant::now();
            }
        }
        outputs
    }

    /// Lets the browser draw a frame if one is due. It waits for a message and not for a timer, because
    /// browsers throttle timers in hidden tabs.
    pub fn yield_to_event_loop() -> impl Future<Output = ()> + Send {
        send_wrapper::SendWrapper::new(async {
            let Ok(channel) = web_sys::MessageChannel::new() else { return };
            let message_received =
                js_sys::Promise::new(&mut |resolve, _| channel.port1().set_onmessage(Some(&resolve)));
            if channel.port2().post_message(&0.into()).is_ok() {
                _ = JsFuture::from(message_received).await;
            }
            channel.port1().close();
        })
    }
}
#[cfg(target_family = "wasm")]
pub(crate) use web::{
    block_on, compose_text, decompose_text, map_between_frames, map_in_pool, spawn_future,
    yield_to_event_loop,
};
