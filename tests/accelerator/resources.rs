//! Threads, forks and memory.

use super::*;

fn printed(folder: &Folder, options: &str, steps: &[&str]) -> String {
    succeed(&mut folder.proftune(options, steps))
}

#[test]
fn threads_exist_only_while_there_is_work_and_take_no_signal() {
    let ((folder, sum), program) = (packed(), system_library().program("accelerated"));
    let [none, some] = [0, 1].map(|count| format!("threads {count}, of which {count} take no signal\n"));
    let found = printed(&folder, "run --threads 2", &[&program, "threads", "read", "threads", "sleep 1", "threads"]);
    assert_eq!(found, [&*none, &sum, &some, &none].concat());
    let cores = std::thread::available_parallelism().unwrap();
    let allowed = std::fs::read_to_string("/proc/self/status").unwrap();
    let first = allowed.split("Cpus_allowed_list:").nth(1).unwrap().trim().split(['-', ',', '\n']).next().unwrap();
    let ranks = format!("PMI_RANK=0 PMI_SIZE=4096 MPI_LOCALNRANKS={}", 2048.max(cores.get()));
    for start in [format!("taskset -c {first}"), format!("env {ranks}")] {
        let steps = Vec::from_iter(start.split(' ').chain([&program, "read", "threads"]));
        assert_eq!(printed(&folder, "run", &steps), [&*sum, &none].concat(), "{start}");
    }
}

#[test]
fn a_child_and_its_parent_go_on_after_a_fork_in_the_middle_of_a_walk() {
    // Before 1.10.5 they would share a file offset.
    for library in libraries() {
        let ((folder, sum), program) = (packed(), library.program("accelerated"));
        let found = printed(&folder, "run --threads 3", &words(&program, "fork fork"));
        assert_eq!(found, sum.repeat(8), "{}", library.name);
    }
}

#[test]
fn near_the_limit_of_address_space_it_steps_aside() {
    let ((folder, sum), program) = (packed(), system_library().program("accelerated"));
    let limited = |mebibytes: u32| format!("ulimit -v {} && exec {program} walk walk walk", mebibytes << 10);
    let least = (30..400)
        .step_by(2)
        .find(|&limit| stdout(&folder.command(&["sh", "-c", &limited(limit)]).output().unwrap()) == sum.repeat(3));
    for spare in [4, 40, 70] {
        assert_eq!(printed(&folder, "run", &["sh", "-c", &limited(least.unwrap() + spare)]), sum.repeat(3), "{spare}");
    }
}

#[test]
fn a_single_pass_keeps_nothing_and_later_ones_stay_within_the_bound() {
    let ((folder, _), program) = (packed(), system_library().program("accelerated"));
    folder.write("off.toml", "accelerate = false");
    let peak = |options, steps| -> u64 {
        printed(&folder, options, &words(&program, steps)).split(' ').next_back().unwrap().trim().parse().unwrap()
    };
    let plain = peak("run --config off.toml", "walk peak");
    assert!(peak("run --threads 2", "walk peak") <= plain + 3);
    assert!(peak("run --threads 2", "walk walk walk peak") >= plain + 12);
    assert!(peak("run --threads 2 --memory 4MiB", "walk walk walk peak") <= plain + 8);
}
