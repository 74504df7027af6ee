//! The memory limit that Linux's control groups set on this process.
//!
//! YARN, Slurm and systemd set theirs on a group below the root, which is all that sysinfo reads.

use std::fs::read_to_string;
use std::path::Path;

/// The least limit on the process's groups and their ancestors, in either version of cgroups.
/// `root` is the file system's.
pub fn memory_limit(root: &Path) -> Option<u64> {
    let groups = read_to_string(root.join("proc/self/cgroup")).ok()?;
    let mounts = read_to_string(root.join("proc/self/mountinfo")).ok()?;
    mounts.lines().filter_map(|mount| limit_under(root, mount, &groups)).min()
}

fn limit_under(root: &Path, mount: &str, groups: &str) -> Option<u64> {
    let (place, system) = mount.split_once(" - ")?;
    let (controller, file) = match system.split(' ').collect::<Vec<_>>()[..] {
        ["cgroup2", ..] => ("", "memory.max"),
        ["cgroup", _, options] if lists(options, "memory") => ("memory", "memory.limit_in_bytes"),
        _ => return None,
    };
    let group = groups.lines().find_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        lists(controllers, controller).then_some(Path::new(group))
    })?;
    // A container often has only its own part of the tree mounted.
    let mut place = place.split(' ').skip(3);
    let (mounted_group, folder) = (place.next()?, root.join(place.next()?.strip_prefix('/')?));
    let group = group.strip_prefix(mounted_group).unwrap_or(Path::new(""));
    let limit = |group| read_to_string(folder.join(group).join(file)).ok()?.trim().parse().ok();
    group.ancestors().filter_map(limit).min()
}

fn lists(names: &str, name: &str) -> bool {
    names.split(',').any(|listed| listed == name)
}

#[cfg(test)]
mod tests {
    use super::memory_limit;

    const V2: &str = "30 1 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n";
    const V1: &str = "31 1 0:27 / /cg/cpu rw - cgroup cgroup rw,cpu\n\
                      32 1 0:28 / /cg/memory rw - cgroup cgroup rw,memory\n";
    const V1_PART: &str = "32 1 0:28 /docker/a /cg ro - cgroup cgroup rw,memory\n";

    fn limit(mounts: &str, groups: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        let own = [("proc/self/mountinfo", mounts), ("proc/self/cgroup", groups)];
        for (name, text) in own.iter().chain(files) {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        memory_limit(root.path())
    }

    #[test]
    fn the_least_limit_of_a_group_and_its_ancestors_holds() {
        let files = [
            ("cg/jobs/memory.max", "700\n"),
            ("cg/jobs/a/memory.max", "max\n"),
            ("cg/jobs/b/memory.max", "500\n"),
        ];
        assert_eq!(limit(V2, "0::/jobs/a\n", &files), Some(700));
        assert_eq!(limit(V2, "0::/jobs/b\n", &files), Some(500));
        assert_eq!(limit(V2, "0::/\n", &files), None);
        assert_eq!(limit(V2, "0::/\n", &[("cg/memory.max", "900\n")]), Some(900));
    }

    #[test]
    fn the_first_version_has_a_tree_for_memory() {
        let files = [
            ("cg/memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("cg/memory/yarn/7/memory.limit_in_bytes", "600\n"),
            ("cg/memory/other/memory.limit_in_bytes", "5\n"),
        ];
        assert_eq!(limit(V1, "5:cpu:/other\n4:memory:/yarn/7\n0::/\n", &files), Some(600));
    }

    #[test]
    fn a_container_sees_only_its_part_of_the_tree() {
        let files =
            [("cg/memory.limit_in_bytes", "800\n"), ("cg/job/memory.limit_in_bytes", "300\n")];
        assert_eq!(limit(V1_PART, "4:memory:/docker/a\n", &files), Some(800));
        assert_eq!(limit(V1_PART, "4:memory:/docker/a/job\n", &files), Some(300));
    }
}
