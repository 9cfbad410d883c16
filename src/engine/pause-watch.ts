import type { Clock } from '../base/clock.js'

const BEAT_MS = 1000
/** A beat that takes longer than this shows a pause. Up to here, the process may only be busy. */
const LATE_BEAT_MS = 2 * BEAT_MS

/** When a beat started, by each of the two clocks. */
interface Beat {
  wallMs: number
  elapsedMs: number
}

interface Pause {
  lengthMs: number
  /** The reading of `pausedMs` just before it. */
  atPausedMs: number
}

/**
 * Measures how long this process has stood still: stopped, frozen between calls, restored from a snapshot of its
 * memory, or kept from its event loop. Such a process may have missed a halt, or be one of several clones.
 *
 * A timer beats once a second, which tells a process that is idle from one that is paused. Each reading also looks at
 * the clock itself, because the first call after a pause can come before any timer.
 *
 * A process has one watch, from its first connection on. It never stops, because a pause that comes between two
 * connections matters to the second. Its timer does not keep the process alive.
 */
export class PauseWatch {
  readonly #clock: Clock
  readonly #listeners = new Set<() => void>()
  #beat: Beat
  #pausedMs = 0
  /** Oldest first. Only a pause that is longer than every later one is kept, so that the list stays short. */
  #longest: Pause[] = []

  constructor(clock: Clock) {
    this.#clock = clock
    this.#beat = this.#startBeat(clock.now(), clock.elapsed())
  }

  /** The length of all pauses so far. */
  pausedMs(): number {
    this.#look({ endsBeat: false })
    return this.#pausedMs
  }

  /** The length of the longest pause since an earlier reading of `pausedMs`. */
  longestMsSince(pausedMs: number): number {
    this.#look({ endsBeat: false })
    return this.#longest.find(({ atPausedMs }) => atPausedMs >= pausedMs)?.lengthMs ?? 0
  }

  /** Calls `listener` about once a second, until the function that this returns is called. */
  onBeat(listener: () => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  /** The next beat starts from the very readings that end this one, so that no pause can fall between the two. */
  #look({ endsBeat }: { endsBeat: boolean }): void {
    const wallMs = this.#clock.now()
    const elapsedMs = this.#clock.elapsed()
    // In a frozen machine only the wall clock moves on. But it can also be set back, which would hide a pause. So a
    // step back counts as a pause too, and so does any time that the steady clock saw.
    const sinceBeatMs = Math.max(Math.abs(wallMs - this.#beat.wallMs), elapsedMs - this.#beat.elapsedMs)
    const isLate = sinceBeatMs > LATE_BEAT_MS
    if (isLate) this.#record(sinceBeatMs)
    if (isLate || endsBeat) this.#beat = this.#startBeat(wallMs, elapsedMs)
  }

  #record(lengthMs: number): void {
    this.#longest = this.#longest.filter((pause) => pause.lengthMs > lengthMs)
    this.#longest.push({ lengthMs, atPausedMs: this.#pausedMs })
    this.#pausedMs += lengthMs
  }

  /** Each beat has a timer of its own, so the watch recovers if an application's fake timers swallow one. */
  #startBeat(wallMs: number, elapsedMs: number): Beat {
    const beat = { wallMs, elapsedMs }
    this.#clock.after(BEAT_MS, () => {
      this.#look({ endsBeat: beat === this.#beat })
      for (const listener of this.#listeners) listener()
    })
    return beat
  }
}

/** Each process's watch. A process is known by its clock, since the simulation runs many side by side. */
export const pauseWatches: WeakMap<Clock, PauseWatch> = new WeakMap()

export function pauseWatchOf(clock: Clock): PauseWatch {
  const watch = pauseWatches.get(clock) ?? new PauseWatch(clock)
  pauseWatches.set(clock, watch)
  return watch
}
