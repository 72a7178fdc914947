import { type ChildProcess, fork } from 'node:child_process';
import { on, once } from 'node:events';

type Methods = Record<string, (...args: never[]) => unknown>;

/** Even a swamped process answers within this. */
const ANSWER_MS = 120_000;

/** In a child: answers the parent's calls, and ends when the parent does. */
export function answerParent(methods: Methods): void {
  process.on('message', async ({ name, args }: { name: string; args: never[] }) => {
    process.send?.({ answered: true, result: await methods[name](...args) });
  });
  process.on('disconnect', () => process.exit());
  process.send?.({ answered: true });
}

/** A process that runs `answerParent`. It takes one call at a time. */
export class Child<Api extends Methods> {
  private readonly name: string;
  private readonly process: ChildProcess;
  private readonly exited: Promise<unknown[]>;
  private readonly ready: Promise<unknown>;

  constructor(name: string) {
    this.name = name;
    this.process = fork(new URL(`${name}.ts`, import.meta.url), {
      execArgv: [...process.execArgv, '--expose-gc'],
      // Its output joins the progress lines, so that the result stays alone on stdout.
      stdio: ['ignore', 2, 2, 'ipc'],
    });
    this.exited = once(this.process, 'exit');
    this.ready = this.nextResult();
  }

  async call<Name extends keyof Api & string>(
    name: Name,
    ...args: Parameters<Api[Name]>
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    await this.orFailure(this.ready, 'its start');
    this.process.send({ name, args }, () => {});
    return (await this.orFailure(this.nextResult(), name)) as never;
  }

  async stop(): Promise<void> {
    this.process.kill('SIGKILL');
    await this.exited;
  }

  private async nextResult(): Promise<unknown> {
    // Colyseus sends messages of its own, meant for process managers.
    for await (const [message] of on(this.process, 'message')) if (message.answered) return message.result;
  }

  private orFailure<Value>(answer: Promise<Value>, during: string): Promise<Value> {
    return new Promise((resolve, reject) => {
      const fail = (how: string): void => reject(new Error(`The ${this.name} process ${how} during ${during}`));
      const timer = setTimeout(fail, ANSWER_MS, 'stopped answering').unref();
      this.exited.then(([code, signal]) => fail(`ended (${code ?? signal})`), reject);
      answer.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}

/** CPU time so far, over all of this process's threads. */
export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
