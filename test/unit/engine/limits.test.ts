import { expect, test } from 'vitest';
import { cgroupLimits } from '../../../src/engine/limits';
import { tempFolder } from '../../support/files';

test('the tightest limit among the ancestors of a v2 group counts', async () => {
  const root = tempFolder({
    'proc/self/cgroup': '0::/user.slice/user-7.slice/session.scope\n',
    'sys/fs/cgroup/user.slice/memory.max': '9000\n',
    'sys/fs/cgroup/user.slice/user-7.slice/cpu.max': '250000 100000\n',
    'sys/fs/cgroup/user.slice/user-7.slice/memory.high': '4000\n',
    'sys/fs/cgroup/user.slice/user-7.slice/session.scope/cpu.max': 'max 100000\n',
    'sys/fs/cgroup/user.slice/user-7.slice/session.scope/memory.max': 'max\n',
  });
  expect(await cgroupLimits(root)).toEqual({ cpus: 2.5, memory: 4000 });
});

test('v1 groups count too', async () => {
  const root = tempFolder({
    'proc/self/cgroup': '5:memory:/slurm/job_1/step_0\n4:cpu,cpuacct:/slurm\n3:cpuset:/other\n',
    'sys/fs/cgroup/memory/slurm/job_1/memory.limit_in_bytes': '2048\n',
    'sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us': '-1\n',
    'sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us': '100000\n',
    'sys/fs/cgroup/cpu,cpuacct/slurm/cpu.cfs_quota_us': '300000\n',
    'sys/fs/cgroup/cpu,cpuacct/slurm/cpu.cfs_period_us': '100000\n',
  });
  expect(await cgroupLimits(root)).toEqual({ cpus: 3, memory: 2048 });
});

test('a system without control groups has no such limits', async () => {
  expect(await cgroupLimits(tempFolder())).toEqual({ cpus: Infinity, memory: Infinity });
});
