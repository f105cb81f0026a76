//! Keeps the daemon as small as its work. Left alone, glibc gives each thread a heap that stays at its peak.

use std::sync::Arc;
use std::time::Duration;

use super::methods::Core;

/// How long after a request the memory that it freed is given back.
const DELAY: Duration = Duration::from_secs(5);

/// Must come before the first thread.
pub fn tune() {
    // Below these sizes, freed memory is kept for the next hook, which then meets no page faults.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, value) in
        [(libc::M_ARENA_MAX, 1), (libc::M_MMAP_THRESHOLD, 2 << 20), (libc::M_TRIM_THRESHOLD, 4 << 20)]
    {
        // SAFETY: it takes no pointer, and no other thread is allocating.
        #[expect(unsafe_code, reason = "no safe crate offers mallopt")]
        unsafe {
            libc::mallopt(setting, value);
        }
    }
}

/// With no requests, it keeps no timer.
pub async fn trim_after_work(core: Arc<Core>) {
    loop {
        core.worked.notified().await;
        tokio::time::sleep(DELAY).await;
        let core = core.clone();
        if tokio::task::spawn_blocking(move || trim(&core)).await.is_err() {
            return;
        }
    }
}

fn trim(core: &Core) {
    core.intake.registry.rest();
    // SAFETY: it takes no pointer, and locks the heap itself.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "no safe crate offers malloc_trim")]
    unsafe {
        libc::malloc_trim(0);
    }
}
