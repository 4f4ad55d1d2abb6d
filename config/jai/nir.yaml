# The same as rgb.yaml, for the NIR sensor. Give a copy as nir_parameters.
/**:
  ros__parameters:
    ImageFormatControl:
      PixelFormat: Mono8
