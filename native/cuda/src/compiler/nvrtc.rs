//! The few functions of NVRTC that we call.

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::Once;

use libloading::Library;
use warpfold_core::{Error, Result};

use super::signals::keeping_handlers;
use crate::driver::Version;

type Handle = *mut c_void;
type Names = *const *const c_char;
type GetSize = unsafe extern "C" fn(Handle, *mut usize) -> c_int;
type GetBytes = unsafe extern "C" fn(Handle, *mut u8) -> c_int;

pub(super) struct Nvrtc {
    pub version: Version,
    /// 90 for sm_90.
    pub architectures: Vec<c_int>,
    create: unsafe extern "C" fn(
        *mut Handle,
        *const c_char,
        *const c_char,
        c_int,
        Names,
        Names,
    ) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, Names) -> c_int,
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    log: (GetSize, GetBytes),
    cubin: (GetSize, GetBytes),
}

impl Nvrtc {
    /// `path` may be a bare name, for the system to search.
    pub fn open(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: this is NVIDIA's library, or the one the user named as that. The signatures are
        // those of nvrtc.h, and the list has room for the count that was just asked for. The
        // libraries are never unloaded, which keeps the function pointers valid.
        unsafe {
            let library = Library::new(path.as_os_str())?;
            let mut version = Version { major: 0, minor: 0 };
            let get_version: unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int =
                *library.get("nvrtcVersion")?;
            get_version(&mut version.major, &mut version.minor);

            type GetIntegers = unsafe extern "C" fn(*mut c_int) -> c_int;
            let mut count = 0;
            library.get::<GetIntegers>("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut architectures = vec![0; count as usize];
            library.get::<GetIntegers>("nvrtcGetSupportedArchs")?(architectures.as_mut_ptr());

            let nvrtc = Self {
                version,
                architectures,
                create: *library.get("nvrtcCreateProgram")?,
                compile: *library.get("nvrtcCompileProgram")?,
                destroy: *library.get("nvrtcDestroyProgram")?,
                log: (*library.get("nvrtcGetProgramLogSize")?, *library.get("nvrtcGetProgramLog")?),
                cubin: (*library.get("nvrtcGetCUBINSize")?, *library.get("nvrtcGetCUBIN")?),
            };
            // NVRTC asks for this by name alone, which outside the system path works only if it
            // is loaded already.
            let builtins = Library::new(
                path.with_file_name(format!("libnvrtc-builtins.so.{version}")).as_os_str(),
            );
            std::mem::forget((library, builtins));
            Ok(nvrtc)
        }
    }

    /// `headers` are the name and text of each file that may be included.
    pub fn compile(
        &self,
        source: &str,
        headers: &[(&str, String)],
        flags: &[String],
    ) -> Result<Vec<u8>> {
        self.start();
        self.run(source, headers, flags)
    }

    /// A process's first compilation takes over the signals that stop it, and gives them back
    /// without their flags. So that one is as short as it can be, and its work is undone.
    pub fn start(&self) {
        static FIRST: Once = Once::new();
        FIRST.call_once(|| {
            let minimal =
                (self.version >= Version { major: 12, minor: 4 }).then(|| "--minimal".into());
            keeping_handlers(|| drop(self.run("", &[], minimal.as_slice())));
        });
    }

    fn run(&self, source: &str, headers: &[(&str, String)], flags: &[String]) -> Result<Vec<u8>> {
        let source = CStrings::new([source])?;
        let names = CStrings::new(headers.iter().map(|&(name, _)| name))?;
        let texts = CStrings::new(headers.iter().map(|(_, text)| text.as_str()))?;
        let options = CStrings::new(flags.iter().map(String::as_str))?;
        let mut program = null_mut();
        // SAFETY: every list has the stated number of C strings, and outlives the calls. The program
        // is used only between its creation and its destruction.
        let (status, log, cubin) = unsafe {
            let (count, name) = (headers.len() as c_int, c"program.cu".as_ptr());
            let status = (self.create)(
                &mut program,
                source.pointers[0],
                name,
                count,
                texts.pointers.as_ptr(),
                names.pointers.as_ptr(),
            );
            if status != 0 {
                return Err(Error::Cuda(format!(
                    "NVRTC could not start a program: error {status}"
                )));
            }
            let status = (self.compile)(program, flags.len() as c_int, options.pointers.as_ptr());
            let outcome = (status, fetch(program, self.log), fetch(program, self.cubin));
            (self.destroy)(&mut program);
            outcome
        };
        if status != 0 || cubin.is_empty() {
            let log = String::from_utf8_lossy(log.strip_suffix(&[0]).unwrap_or(&log));
            return Err(Error::Cuda(format!(
                "NVRTC {} failed with error {status}: {log}",
                self.version
            )));
        }
        Ok(cubin)
    }
}

/// One of a program's products; empty if it has none.
///
/// # Safety
/// `program` must be live.
unsafe fn fetch(program: Handle, (get_size, get_bytes): (GetSize, GetBytes)) -> Vec<u8> {
    let mut size = 0;
    // SAFETY: the program is live, and NVRTC writes as many bytes as it has just reported.
    unsafe {
        get_size(program, &mut size);
        let mut bytes = vec![0; size];
        if size == 0 || get_bytes(program, bytes.as_mut_ptr()) != 0 { Vec::new() } else { bytes }
    }
}

struct CStrings {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

impl CStrings {
    fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let owned = texts.into_iter().map(CString::new).collect::<Result<Vec<_>, _>>();
        let owned = owned.map_err(|error| Error::Internal(format!("kernel source: {error}")))?;
        Ok(Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), _owned: owned })
    }
}
