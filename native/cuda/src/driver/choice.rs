//! Which device a setting means.

use std::ffi::c_int;

use warpfold_core::{Error, Result};

use super::status::check;
use super::sys;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeviceChoice {
    Ordinal(usize),
    /// `GPU-<uuid>` or `MIG-<uuid>`, or the start of one; or `MIG-GPU-<uuid>/<gi>/<ci>`.
    Name(String),
}

impl Default for DeviceChoice {
    fn default() -> Self {
        Self::Ordinal(0)
    }
}

impl DeviceChoice {
    /// Of a driver that has been started.
    pub(super) fn ordinal(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: the driver writes one integer.
        check(unsafe { sys::cuDeviceGetCount(&mut count) }, "counting devices")?;
        let name = match self {
            &Self::Ordinal(ordinal) if ordinal < count as usize => return Ok(ordinal),
            Self::Ordinal(ordinal) => &ordinal.to_string(),
            Self::Name(name) => name,
        };
        let visible = (0..count as usize).map(Identity::of).collect::<Result<Vec<_>>>()?;
        let matches: Vec<_> =
            (0..visible.len()).filter(|&at| visible[at].is_called(name)).collect();
        let fault = match matches[..] {
            [only] => return Ok(only),
            [] => "no",
            _ => "more than one",
        };
        let list =
            visible.iter().enumerate().map(|(at, device)| format!("{at} ({})", device.name()));
        Err(Error::GpuUnavailable(format!(
            "warpfold.device is {name}, which matches {fault} device; CUDA shows this process \
             {count}: {}",
            list.collect::<Vec<_>>().join(", ")
        )))
    }
}

pub(super) fn handle_of(ordinal: usize) -> Result<c_int> {
    let mut handle = 0;
    // SAFETY: the driver writes one handle.
    check(unsafe { sys::cuDeviceGet(&mut handle, ordinal as c_int) }, "opening the device")?;
    Ok(handle)
}

/// Two UUIDs, which differ only for a MIG instance.
struct Identity {
    card: String,
    instance: String,
}

impl Identity {
    fn of(ordinal: usize) -> Result<Self> {
        let (handle, mut card, mut instance) = (handle_of(ordinal)?, [0; 16], [0; 16]);
        // SAFETY: the driver writes 16 bytes through each pointer.
        unsafe {
            check(sys::cuDeviceGetUuid_v2(&mut instance, handle), "identifying a device")?;
            // Only the older function names an instance's card, and a driver may drop it.
            if sys::cuDeviceGetUuid(&mut card, handle) != sys::SUCCESS {
                card = instance;
            }
        }
        let [card, instance] = [card, instance].map(|bytes| {
            let digits = format!("{:032x}", u128::from_be_bytes(bytes));
            [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]).join("-")
        });
        Ok(Self { card, instance })
    }

    fn name(&self) -> String {
        match self.card == self.instance {
            true => format!("GPU-{}", self.card),
            false => format!("MIG-{} of GPU-{}", self.instance, self.card),
        }
    }

    fn is_called(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        // The driver does not tell an instance's numbers, so they cannot be compared.
        if let Some((card, _numbers)) =
            name.strip_prefix("mig-gpu-").and_then(|it| it.split_once('/'))
        {
            return self.card != self.instance && self.card.starts_with(card);
        }
        match name.split_once('-') {
            Some(("gpu", start)) => self.card.starts_with(start),
            Some(("mig", start)) => self.instance.starts_with(start),
            _ => false,
        }
    }
}
