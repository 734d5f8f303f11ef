//! The state that workers share: who runs which task, and whose items the consumer gets next.

use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::{Lane, Place, Scratch, Source, Task};
use crate::{Block, Error, ErrorKind, Result, guard};

/// How many bytes of items may wait for the consumer.
pub(super) const BACKLOG_BYTES: usize = 32 << 20;
/// The same while the consumer is busy, when running far ahead of it gains nothing.
const BUSY_BACKLOG_BYTES: usize = 8 << 20;
/// What a waiting task or item costs beyond its stated size.
const OVERHEAD_BYTES: usize = 256;

type Consumer<'a, T> = Mutex<&'a mut (dyn FnMut(T) -> Result<ControlFlow<()>> + Send)>;

pub(super) struct Schedule<'a, T> {
    source: &'a dyn Source,
    consumer: Option<Consumer<'a, T>>,
    state: Mutex<State<'a, T>>,
    changed: Condvar,
    /// Whether `State::end` is set, so that the usual answer needs no lock.
    ending: AtomicBool,
}

struct State<'a, T> {
    /// The lanes that are started and not exhausted.
    open: BTreeMap<usize, OpenLane<'a>>,
    next_lane: usize,
    /// The task whose items the consumer gets next.
    head: Place,
    queues: BTreeMap<Place, Queue<T>>,
    backlog: usize,
    consuming: bool,
    sleepers: usize,
    /// The task after which nothing is needed, and why.
    end: Option<(Place, Result<()>)>,
}

struct OpenLane<'a> {
    /// Absent while a worker advances it.
    tasks: Option<Lane<'a>>,
    next_task: usize,
}

struct Queue<T> {
    items: VecDeque<(T, usize)>,
    /// Once the task is over, the task that follows it.
    successor: Option<Place>,
}

impl<'a, T: Send> Schedule<'a, T> {
    pub fn new(source: &'a dyn Source, consumer: Option<Consumer<'a, T>>) -> Self {
        let state = State {
            open: BTreeMap::new(),
            next_lane: 0,
            head: Place::default(),
            queues: BTreeMap::new(),
            backlog: 0,
            consuming: false,
            sleepers: 0,
            end: None,
        };
        Self { source, consumer, state: Mutex::new(state), changed: Condvar::new(), ending: AtomicBool::new(false) }
    }

    /// Runs tasks until none is left, and calls `after_task` after each.
    pub fn work(&self, step: &mut dyn FnMut(Block, Place) -> Result<()>, after_task: &dyn Fn()) {
        let mut scratch = Scratch::default();
        while let Some((first, task)) = self.claim() {
            let mut place = first;
            let mut emit = |block| {
                self.check_needed(first)?;
                step(block, place)?;
                place.block += 1;
                Ok(())
            };
            self.complete(first, guard::working(|| task?(&mut scratch, &mut emit)));
            after_task();
        }
    }

    /// The next task and its place, or `None` when all that is needed has been claimed.
    fn claim(&self) -> Option<(Place, Result<Task<'a>>)> {
        let mut state = self.lock();
        loop {
            // Running ahead in a later lane pays only while there is room for what it makes.
            let (has_room, head) = (state.backlog < state.most_backlog() / 2, state.head);
            let last = state.end.as_ref().map(|(place, _)| *place);
            let needed = |place: Place| last.is_none_or(|last| place < last);
            state
                .open
                .retain(|&lane, open| open.tasks.is_none() || needed(Place { lane, task: open.next_task, block: 0 }));
            let unstarted = Some(Place { lane: state.next_lane, ..Place::default() })
                .filter(|&place| place.lane < self.source.lanes() && needed(place));
            let idle = state.open.iter().find(|(_, open)| open.tasks.is_some());
            let next = idle.map(|(&lane, open)| Place { lane, task: open.next_task, block: 0 }).or(unstarted);
            let place = match next {
                Some(place)
                    if has_room
                        || place == head
                        || (place.lane == head.lane && state.backlog < state.most_backlog()) =>
                {
                    place
                }
                None if state.open.is_empty() => return None,
                _ => {
                    state = self.sleep(state);
                    continue;
                }
            };
            state.next_lane = state.next_lane.max(place.lane + 1);
            let taken = state.open.insert(place.lane, OpenLane { tasks: None, next_task: place.task + 1 });
            drop(state);

            let advanced = guard::working(|| {
                let mut tasks = taken.and_then(|open| open.tasks).map_or_else(|| self.source.open(place.lane), Ok)?;
                Ok(tasks.next().transpose()?.map(|task| (task, tasks)))
            });

            state = self.lock();
            state.open.remove(&place.lane);
            self.wake(&state);
            match advanced {
                Ok(Some((task, tasks))) => {
                    state.open.insert(place.lane, OpenLane { tasks: Some(tasks), next_task: place.task + 1 });
                    return Some((place, Ok(task)));
                }
                Err(error) => return Some((place, Err(error))),
                Ok(None) => state = self.close(state, place, Place { lane: place.lane + 1, ..Place::default() }),
            }
        }
    }

    /// Fails if nothing from this task is needed any more.
    fn check_needed(&self, task: Place) -> Result<()> {
        if self.ending.load(Ordering::Relaxed) { self.lock().check_needed(task) } else { Ok(()) }
    }

    /// Queues an item for the consumer, and waits while too much is queued.
    pub fn offer(&self, place: Place, item: T, size: usize) -> Result<()> {
        let (task, size) = (Place { block: 0, ..place }, size + OVERHEAD_BYTES);
        let mut state = self.lock();
        state.backlog += size;
        state.queue(task).items.push_back((item, size));
        state = self.consume(state);
        loop {
            state.check_needed(task)?;
            if state.backlog <= state.most_backlog() || (state.head == task && state.queue(task).items.is_empty()) {
                return Ok(());
            }
            state = self.sleep(state);
        }
    }

    /// Records how a task ended.
    fn complete(&self, task: Place, result: Result<()>) {
        let mut state = self.lock();
        if result.is_ok() {
            drop(self.close(state, task, Place { task: task.task + 1, ..task }));
        } else if state.check_needed(task).is_ok() {
            self.end(&mut state, task, result);
        }
    }

    /// How the whole run ended.
    pub fn outcome(self) -> Result<()> {
        self.lock().end.take().map_or(Ok(()), |(_, result)| result)
    }

    fn close<'s>(
        &'s self,
        mut state: MutexGuard<'s, State<'a, T>>,
        task: Place,
        successor: Place,
    ) -> MutexGuard<'s, State<'a, T>> {
        if self.consumer.is_some() {
            state.queue(task).successor = Some(successor);
        }
        self.consume(state)
    }

    /// Gives the consumer all that is ready, unless another worker is doing so. A worker at the head thus consumes
    /// its own items while they are in its cache.
    fn consume<'s>(&'s self, mut state: MutexGuard<'s, State<'a, T>>) -> MutexGuard<'s, State<'a, T>> {
        let Some(consumer) = self.consumer.as_ref().filter(|_| !state.consuming) else { return state };
        while state.check_needed(state.head).is_ok() {
            let head = state.head;
            let queue = state.queue(head);
            if let Some((item, size)) = queue.items.pop_front() {
                state.consuming = true;
                drop(state);
                let flow = guard::working(|| guard::lock(consumer)(item));
                state = self.lock();
                state.consuming = false;
                state.backlog -= size;
                if !matches!(flow, Ok(ControlFlow::Continue(()))) {
                    state.head = Place { lane: usize::MAX, ..head };
                    self.end(&mut state, Place::default(), flow.map(drop));
                }
            } else if let Some(successor) = queue.successor {
                state.queues.remove(&head);
                state.backlog -= OVERHEAD_BYTES;
                state.head = successor;
            } else {
                break;
            }
            self.wake(&state);
        }
        state
    }

    fn end(&self, state: &mut State<'a, T>, last: Place, result: Result<()>) {
        state.end = Some((last, result));
        self.ending.store(true, Ordering::Relaxed);
        self.wake(state);
    }

    fn lock(&self) -> MutexGuard<'_, State<'a, T>> {
        guard::lock(&self.state)
    }

    fn sleep<'s>(&self, mut state: MutexGuard<'s, State<'a, T>>) -> MutexGuard<'s, State<'a, T>> {
        state.sleepers += 1;
        state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        state.sleepers -= 1;
        state
    }

    fn wake(&self, state: &State<'a, T>) {
        if state.sleepers > 0 {
            self.changed.notify_all();
        }
    }
}

impl<T> State<'_, T> {
    fn most_backlog(&self) -> usize {
        if self.consuming { BUSY_BACKLOG_BYTES } else { BACKLOG_BYTES }
    }

    fn queue(&mut self, task: Place) -> &mut Queue<T> {
        self.queues.entry(task).or_insert_with(|| {
            self.backlog += OVERHEAD_BYTES;
            Queue { items: VecDeque::new(), successor: None }
        })
    }

    fn check_needed(&self, task: Place) -> Result<()> {
        match self.end {
            // A head past every lane means that the consumer has stopped.
            Some((last, _)) if task > last || self.head.lane == usize::MAX => {
                Err(Error::new(ErrorKind::Cancelled, "no more rows are needed"))
            }
            _ => Ok(()),
        }
    }
}
