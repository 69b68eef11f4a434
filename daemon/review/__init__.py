"""The review page that stays open beside the microscope's software."""
