"""Tune and predict on a Dask cluster, through joblib. It needs `distributed`.

The cluster here is two processes on this machine. For a real one, give `Client` the
scheduler's address, and install the same versions on every worker.
"""

import joblib
import numpy as np
import torch
from distributed import Client, LocalCluster, Worker
from sklearn.model_selection import GridSearchCV, GroupKFold

import skmanifoldseg as sms


def count_tasks(dask_worker: Worker) -> int:
    """Give the number of tasks that a worker has run."""
    return dask_worker.state.executed_count


if __name__ == "__main__":  # each worker imports this file
    images, contours = sms.datasets.make_ventricles(
        24, n_frames=2, image_size=64, random_state=0
    )
    patients = np.arange(len(images)) // 2
    new_images, _ = sms.datasets.make_ventricles(12, image_size=64, random_state=1)

    model = sms.make_segmenter("fast", random_state=0)
    model.set_params(rigid__n_steps=10, contour__n_steps=10)  # too short for real use
    grid = {"landmarks__max_landmarks": [2, 8]}
    search = GridSearchCV(model, grid, cv=GroupKFold(2), n_jobs=-1)

    # Dask starts each worker with OMP_NUM_THREADS=1, which torch obeys. So one worker
    # for each core, running one task at a time, fills a machine and no more.
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )
    with cluster, Client(cluster) as client, joblib.parallel_config(backend="dask"):
        search.fit(images, contours, groups=patients, rigid__groups=patients)

        # Each task carries the model, so real batches should be hundreds of images.
        predict = joblib.delayed(search.best_estimator_.predict)
        batches = np.array_split(new_images, 3)
        found = np.concatenate(joblib.Parallel(n_jobs=-1)(map(predict, batches)))

        n_tasks, threads = client.run(count_tasks), client.run(torch.get_num_threads)

    print(f"Best: {search.best_params_}; outlined {len(found)} images")
    for worker in n_tasks:
        print(f"{worker}: {n_tasks[worker]} tasks, {threads[worker]} torch thread")
