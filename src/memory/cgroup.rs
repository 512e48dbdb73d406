//! The memory that Linux's control groups leave to this process.
//!
//! Containers, systemd and Slurm put limits at different depths, and every ancestor's limit applies.

use std::fs;
use std::path::{Path, PathBuf};

/// What differs between cgroup v1 and v2.
struct Version {
    file_system: &'static str,
    /// How `/proc/self/cgroup` and the mount options name the hierarchy. In v2 there is only one, with no name.
    controller: Option<&'static str>,
    limit_file: &'static str,
    /// The rows of `memory.stat` that cannot be reclaimed. The usage file would count the page cache too.
    held_rows: [&'static str; 2],
}

const VERSIONS: [Version; 2] = [
    Version {
        file_system: "cgroup",
        controller: Some("memory"),
        limit_file: "memory.limit_in_bytes",
        held_rows: ["total_rss", "total_shmem"],
    },
    Version {
        file_system: "cgroup2",
        controller: None,
        limit_file: "memory.max",
        held_rows: ["anon", "shmem"],
    },
];

/// The fewest bytes left under any limit, or `None` without one. `root` holds `proc` and `sys`.
pub fn free_bytes(root: &Path) -> Option<u64> {
    let groups = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let mounts = fs::read_to_string(root.join("proc/self/mountinfo")).ok()?;
    let tightest = |version: &Version| {
        let group = version.own_group(&groups)?;
        let folders = mounts.lines().flat_map(|mount| version.folders(mount, group).unwrap_or_default());
        folders.filter_map(|folder| version.free_in(&root.join(folder))).min()
    };
    VERSIONS.iter().filter_map(tightest).min()
}

impl Version {
    /// This process's group, from lines of `ID:CONTROLLERS:PATH`.
    fn own_group<'a>(&self, groups: &'a str) -> Option<&'a Path> {
        groups.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
            has_item(controllers, self.controller.unwrap_or("")).then(|| Path::new(path))
        })
    }

    /// The folders of `group` and its ancestors, relative to the root, if this line of `mountinfo` shows them.
    fn folders(&self, mount: &str, group: &Path) -> Option<Vec<PathBuf>> {
        let (place, source) = mount.split_once(" - ")?;
        let [file_system, _, options] = source.split(' ').collect::<Vec<_>>()[..] else { return None };
        if file_system != self.file_system || self.controller.is_some_and(|name| !has_item(options, name)) {
            return None;
        }
        // A container mounts only its own part of the hierarchy, while `group` may be a path from the top.
        let mut fields = place.split(' ').skip(3);
        let below_mount = group.strip_prefix(fields.next()?).ok()?;
        let mount_point = Path::new(fields.next()?.trim_start_matches('/'));
        Some(below_mount.ancestors().map(|ancestor| mount_point.join(ancestor)).collect())
    }

    /// `None` if the group has no limit.
    fn free_in(&self, folder: &Path) -> Option<u64> {
        let limit: u64 = fs::read_to_string(folder.join(self.limit_file)).ok()?.trim().parse().ok()?;
        let statistics = fs::read_to_string(folder.join("memory.stat")).unwrap_or_default();
        let rows = statistics.lines().filter_map(|line| line.split_once(' '));
        let held = rows.filter(|(name, _)| self.held_rows.contains(name));
        Some(limit.saturating_sub(held.filter_map(|(_, bytes)| bytes.parse::<u64>().ok()).sum()))
    }
}

fn has_item(list: &str, item: &str) -> bool {
    list.split(',').any(|listed| listed == item)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn free_with(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        free_bytes(root.path())
    }

    #[test]
    fn in_v2_the_ancestor_with_the_least_room_decides() {
        let files = [
            ("proc/self/cgroup", "0::/slurm/job/step\n"),
            (
                "proc/self/mountinfo",
                "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n",
            ),
            ("sys/fs/cgroup/slurm/job/step/memory.max", "max\n"),
            ("sys/fs/cgroup/other/memory.max", "1\n"),
            ("sys/fs/cgroup/slurm/job/memory.max", "5000\n"),
            ("sys/fs/cgroup/slurm/job/memory.stat", "anon 1000\nfile 3000\nshmem 200\nanon_thp 512\n"),
            ("sys/fs/cgroup/slurm/memory.max", "9000\n"),
            ("sys/fs/cgroup/slurm/memory.stat", "anon 8500\n"),
        ];
        assert_eq!([0, 4, 6, 8].map(|count| free_with(&files[..count])), [None, None, Some(3800), Some(500)]);
    }

    #[test]
    fn in_v1_a_container_finds_its_group_below_the_part_that_is_mounted() {
        let mounts = "37 36 0:33 /docker/a /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n\
                      40 36 0:36 /docker/a /sys/fs/cgroup/memory rw - cgroup cgroup rw,blkio,memory\n\
                      46 36 0:42 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n";
        let files = [
            ("proc/self/cgroup", "5:cpu:/docker/a\n4:blkio,memory:/docker/a/task\n0::/\n"),
            ("proc/self/mountinfo", mounts),
            ("sys/fs/cgroup/cpu/task/memory.limit_in_bytes", "1\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n"),
            ("sys/fs/cgroup/memory/memory.stat", "rss 10\ntotal_cache 4000\ntotal_rss 2000\n"),
            ("sys/fs/cgroup/memory/task/memory.limit_in_bytes", "700\n"),
            ("sys/fs/cgroup/memory/task/memory.stat", "total_rss 900\n"),
        ];
        assert_eq!([5, 6, 7].map(|count| free_with(&files[..count])), [Some(6000), Some(700), Some(0)]);
    }
}
