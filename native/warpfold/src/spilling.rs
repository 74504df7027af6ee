//! Where streaming group-bys spill to.

use std::path::PathBuf;
use std::sync::Arc;

use warpfold_core::buffer::Location;

use crate::{Memory, Settings, startup};

/// By default a GPU's groups may spill to this part of what the CPU backend would take.
const HOST_SHARE: usize = 4;

/// What an engine's streaming group-bys share.
pub(crate) struct Spilling {
    pub host: Arc<Memory>,
    pub directory: PathBuf,
}

impl Spilling {
    pub fn new(settings: &Settings, backend: Location) -> Self {
        let host_limit = settings.host_spill_limit.unwrap_or_else(|| match backend {
            Location::Host => 0,
            Location::Device(_) => startup::default_host_limit(settings) / HOST_SHARE,
        });
        let directory = settings.spill_dir.clone().unwrap_or_else(std::env::temp_dir);
        Self { host: Memory::new(host_limit), directory }
    }
}
