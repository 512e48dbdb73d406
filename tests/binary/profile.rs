//! `--profile` and `--serve-profile`, read by `puffin`'s own readers.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, TcpListener};

use puffin::{FrameView, Reader, Stream};

use crate::support::{Folder, Running, wait_for};

pub fn read(folder: &Folder, name: &str) -> FrameView {
    FrameView::read(&mut &*folder.read(name)).unwrap()
}

/// How often each thread entered each scope. Every scope must have a name.
pub fn scopes(view: &FrameView) -> BTreeMap<(String, String), usize> {
    fn walk(stream: &Stream, offset: u64, visit: &mut dyn FnMut(puffin::ScopeId)) {
        for scope in Reader::with_offset(stream, offset).unwrap().map(Result::unwrap) {
            visit(scope.id);
            walk(stream, scope.child_begin_position, visit);
        }
    }
    let mut counts = BTreeMap::new();
    for frame in view.recent_frames() {
        for (thread, info) in &frame.unpacked().unwrap().thread_streams {
            walk(&info.stream, 0, &mut |id| {
                let name = view.scope_collection().fetch_by_id(&id).expect("a name").name().to_string();
                *counts.entry((thread.name.clone(), name)).or_default() += 1;
            });
        }
    }
    counts
}

pub fn times_entered(view: &FrameView, name: &str) -> usize {
    scopes(view).iter().filter(|((_, scope), _)| scope == name).map(|(_, count)| count).sum()
}

#[test]
fn a_profile_has_every_frame_and_stage_on_named_workers() {
    let folder = Folder::new();
    // More frames than `puffin` itself would keep.
    folder.run("bench dogs.toml --no-render --frames 1500 --count 300 --threads 2 --profile run.puffin");
    let view = read(&folder, "run.puffin");
    assert_eq!(view.recent_frames().count(), 1 + 5 + 1500);
    for stage in ["frame", "think", "advance", "steer", "cull", "pose"] {
        assert_eq!(times_entered(&view, stage), 5 + 1500, "{stage}");
    }
    let threads: BTreeSet<String> = scopes(&view).into_keys().map(|(thread, _)| thread).collect();
    assert_eq!(Vec::from_iter(threads), ["main", "worker 0", "worker 1"]);
}

#[test]
fn passes_have_a_track_of_their_own_where_the_report_has_their_times() {
    let folder = Folder::new();
    let report = folder.run("bench dogs.toml --frames 2 --size 64x64 --profile run.puffin --json -").json();
    let view = read(&folder, "run.puffin");
    assert_eq!(["upload", "draw"].map(|stage| times_entered(&view, stage)), [7, 7]);
    let on_track = scopes(&view).get(&("GPU".into(), "gpu main".into())).copied();
    assert_eq!(on_track, report["gpu_ms"].is_object().then_some(7));
}

#[test]
fn a_viewer_that_connects_late_gets_frames_and_names() {
    let folder = Folder::new();
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
    let bench = format!("bench dogs.toml --no-render --frames 100000000 --serve-profile {}", address.port());
    let _running = Running::start(&mut folder.command(&bench));
    let viewer = puffin_http::Client::new(address.to_string());
    wait_for(|| viewer.frame_view().recent_frames().nth(5).map(drop));
    assert!(times_entered(&viewer.frame_view(), "pose") > 0);
}

#[test]
fn a_busy_port_is_refused() {
    let taken = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let bench = format!("bench dogs.toml --no-render --serve-profile {address}");
    Folder::new().refuse(1, &bench, &[&address, "name another"]);
}
