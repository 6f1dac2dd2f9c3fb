// Package datasets names the data that a run trains on, and splits it.
//
// A [Source] is a plain value that costs nothing to declare: nothing is read until
// a run is trained or [Load] is called. [Spambase] and [Titanic] are part of the
// library. [MNIST], [FashionMNIST], [CIFAR10], [CIFAR100] and [SVHN] are found on
// this machine or downloaded once. Your own data is a [File] or a [Matrix].
//
// # Conventions
//
// Rows are examples and columns are inputs. Values are as they are before
// preprocessing, which is how a model's Predict takes them: a category is the
// index of its level, NaN is missing, and an image is its pixels from 0 to 255,
// row by row with the channels last. They are held in single precision. A label
// is an index into the classes. Row numbers count from 0 through the whole set,
// with an official test set last.
//
// Every source has three parts: training, validation and test, of which the last two
// may be [None]. A bare source means Split{Source: it}; see [Split] for the defaults.
// Parts are drawn at random with every class in proportion, by the split's own seed
// and the same on every machine.
//
// Preprocessing is learned on the training rows and kept in the model. Pixels are
// divided by 255, numbers are standardised, categories become one-hot, and a
// missing value becomes the training mean, with a flag beside it in a [File].
//
// # Where the images are
//
// The folders listed in the environment variable HYBRIDNET_DATA are searched first
// (their subfolders mnist, cifar10 and so on, then they themselves), then
// hybridnet/data in [os.UserCacheDir], then /usr/share/datasets, where Debian
// installs Fashion-MNIST. MNIST's files may be gzipped or not. One whose content is not
// exactly the official file's is passed over. What is still missing is downloaded
// into the cache; if that fails, the error says which files to put where.
//
// The package never prints, and is safe for concurrent use.
package datasets
