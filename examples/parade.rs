//! Throng as a library, with no window and no GPU. Characters follow a leader and look at the leader's head,
//! using a component and a system that this program defines.
//!
//! `cargo run --release --example parade`

use std::error::Error;
use std::path::Path;

use throng::glam::{Vec2, Vec3, Vec3Swizzles};
use throng::hecs::Entity;
use throng::{Engine, JointId, LookAt, Mover, Options, PersonalSpace, Transform};

const SCENE: &str = r#"
[characters.citizen]
model = "cast/citizen.glb"
gaits.stride = ["Idle", "Walk", "Run"]
events.Walk.step = [0.0, 0.43]
look_at.joints = "Head"
"#;

/// This program's component: the character to follow, and the ground offset to keep from that character.
struct Follower {
    leader: Entity,
    offset: Vec2,
}

/// This program's system: updates each follower's goal and look-at target.
fn follow(engine: &Engine, head: JointId) -> Result<(), Box<dyn Error>> {
    for (follower, mover, look) in &mut engine.world().query::<(&Follower, &mut Mover, &mut LookAt)>() {
        let head = Vec3::from(engine.socket(follower.leader, head)?.translation);
        mover.go_to(head.xz() + follower.offset);
        look.target = head;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes");
    let mut engine = Engine::from_toml(SCENE, folder, &Options::default())?;
    let citizen = engine.character("citizen")?;
    let names = engine.names(citizen);
    let stride = names.gait("stride")?;
    let head = names.joint("Head")?;
    let step = names.event("step")?;

    let leader = engine.spawn(citizen, Transform::at(Vec3::ZERO))?;
    engine.world_mut().insert(leader, (stride, Mover::towards(Vec2::new(0.0, 20.0), 1.3)))?;
    for place in 0..12 {
        let offset = Vec2::new((place % 3) as f32 - 1.0, -1.0 - (place / 3) as f32);
        let entity = engine.spawn(citizen, Transform::at(Vec3::new(3.0 * offset.x, 0.0, 3.0 * offset.y)))?;
        let movement = (stride, Mover::towards(offset, 2.5), PersonalSpace::new(0.3));
        engine.world_mut().insert(entity, movement)?;
        engine.world_mut().insert(entity, (Follower { leader, offset }, LookAt::new(Vec3::ZERO)))?;
    }

    for _ in 0..5 {
        let mut footsteps = 0;
        for _ in 0..120 {
            follow(&engine, head)?;
            engine.step(1.0 / 60.0)?;
            footsteps += engine.events().iter().filter(|event| event.id == step).count();
        }
        let seconds = engine.seconds();
        let place = engine.socket(leader, head)?.translation;
        println!("{seconds:4.1} s: the leader's head is at {place:.2}, after {footsteps} footsteps of all");
    }
    println!("The leader is skinned by {} matrices.", engine.palette(leader)?.model_from_mesh.len());
    Ok(())
}
