//! How much memory the process may use.

use std::path::{Path, PathBuf};

/// The machine's memory, or the tightest limit among the process's control group and those above it.
pub fn usable_memory() -> u64 {
    let system = rustix::system::sysinfo();
    let installed = (system.totalram as u64).saturating_mul(system.mem_unit.into());
    let read = |path: &Path| Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned());
    control_group_limit(read).map_or(installed, |limit| limit.min(installed))
}

/// A mounted hierarchy of control groups that can limit memory.
struct Hierarchy<'a> {
    /// The group that appears at the mount point. In a container it is often not the root.
    top: &'a str,
    mount_point: &'a str,
    /// Its name in `/proc/self/cgroup`, which is empty for version 2.
    controller: &'static str,
    limit_file: &'static str,
}

impl<'a> Hierarchy<'a> {
    /// Reads a line of `/proc/self/mountinfo`.
    fn parse(line: &'a str) -> Option<Self> {
        let (mount, filesystem) = line.split_once(" - ")?;
        let (controller, limit_file) = match filesystem.split(' ').collect::<Vec<_>>()[..] {
            ["cgroup2", ..] => ("", "memory.max"),
            ["cgroup", _, options] if lists(options, "memory") => ("memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let mut fields = mount.split(' ').skip(3);
        Some(Self { top: fields.next()?, mount_point: fields.next()?, controller, limit_file })
    }

    /// The files with the limits of the process's group and of its ancestors.
    fn limit_files(&self, memberships: &str) -> Vec<PathBuf> {
        let group = memberships.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            lists(controllers, self.controller).then_some(Path::new(group))
        });
        let below_top = group.and_then(|group| group.strip_prefix(self.top).ok()).unwrap_or(Path::new(""));
        below_top
            .ancestors()
            .map(|group| Path::new(self.mount_point).join(group).join(self.limit_file))
            .collect()
    }
}

fn lists(list: &str, name: &str) -> bool {
    list.split(',').any(|item| item == name)
}

fn control_group_limit(read: impl Fn(&Path) -> Option<String>) -> Option<u64> {
    let memberships = read(Path::new("/proc/self/cgroup"))?;
    let mounts = read(Path::new("/proc/self/mountinfo"))?;
    let files = mounts.lines().filter_map(Hierarchy::parse).flat_map(|mount| mount.limit_files(&memberships));
    // A group with no limit says "max".
    files.filter_map(|file| read(&file)?.trim().parse().ok()).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit_with(files: &[(&str, &str)]) -> Option<u64> {
        control_group_limit(|path| {
            files.iter().find(|(name, _)| Path::new(name) == path).map(|(_, text)| text.to_string())
        })
    }

    #[test]
    fn the_tightest_ancestor_counts_in_version_2() {
        let files = [
            ("/proc/self/cgroup", "0::/jobs/7/step\n"),
            ("/proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n"),
            ("/sys/fs/cgroup/jobs/memory.max", "9000\n"),
            ("/sys/fs/cgroup/jobs/7/memory.max", "5000\n"),
            ("/sys/fs/cgroup/jobs/7/step/memory.max", "max\n"),
            ("/sys/fs/cgroup/jobs/8/memory.max", "1000\n"),
        ];
        assert_eq!(limit_with(&files), Some(5000));
    }

    #[test]
    fn a_container_of_version_1_sees_only_its_own_branch() {
        let files = [
            ("/proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/abc/inner\n"),
            ("/proc/self/mountinfo", "40 36 0:36 /docker/abc /cg/memory rw - cgroup cgroup rw,memory\n"),
            ("/cg/memory/memory.limit_in_bytes", "9000\n"),
            ("/cg/memory/inner/memory.limit_in_bytes", "7000\n"),
        ];
        assert_eq!(limit_with(&files), Some(7000));
        assert_eq!(limit_with(&files[1..]), None);
    }
}
